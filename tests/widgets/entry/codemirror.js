import { basicSetup, EditorView } from "codemirror";

let isLocked = false;
const view = new EditorView({
  parent: document.getElementById("app"),
  doc: "old();\n",
  extensions: [basicSetup, EditorView.theme({ "&": { height: "300px" } })],
  dispatch: (change) => view.update(isLocked && change.docChanged ? [] : [change]),
});
window.code = () => view.state.doc.toString();
window.lock = () => {
  isLocked = true;
};
