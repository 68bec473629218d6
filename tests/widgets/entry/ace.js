import ace from "ace-builds";
import "ace-builds/src-noconflict/mode-java.js";

const holder = Object.assign(document.getElementById("app"), { style: "height: 300px" });
const editor = ace.edit(holder, { value: "old();\n", mode: "ace/mode/java" });
window.code = () => editor.getValue();
window.lock = () => {
  editor.commands.on("exec", (event) => event.command.readOnly || event.preventDefault());
};
