import * as monaco from "monaco-editor";

// The language's brackets and indents need no worker.
window.MonacoEnvironment = { getWorker: () => new Worker(URL.createObjectURL(new Blob([""]))) };
const holder = Object.assign(document.getElementById("app"), { style: "height: 300px" });
const editor = monaco.editor.create(holder, {
  value: "old();\n",
  language: "java",
  ariaLabel: "Code",
  editContext: !location.hash.includes("textarea"),
});
window.code = () => editor.getValue();
window.lock = () => editor.updateOptions({ readOnly: true });
