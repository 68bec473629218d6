import "quill/dist/quill.core.css";
import { baseKeymap } from "prosemirror-commands";
import { keymap } from "prosemirror-keymap";
import { schema } from "prosemirror-schema-basic";
import { EditorState } from "prosemirror-state";
import { EditorView } from "prosemirror-view";
import Quill from "quill";

const place = () => document.getElementById("app").appendChild(document.createElement("div"));

window.quill = new Quill(place());
window.quill.setText("Old");
Object.assign(window.quill.root, { ariaLabel: "Quill" });

// This schema has no lists.
window.prose = new EditorView(place(), {
  state: EditorState.create({ schema, plugins: [keymap(baseKeymap)] }),
  attributes: { "aria-label": "ProseMirror", style: "white-space: pre-wrap" },
});
