import { registerRichText } from "@lexical/rich-text";
import { basicSetup, EditorView as CodeView } from "codemirror";
import { $createParagraphNode, $createTextNode, $getRoot, createEditor } from "lexical";
import { baseKeymap } from "prosemirror-commands";
import { keymap } from "prosemirror-keymap";
import { schema } from "prosemirror-schema-basic";
import { EditorState } from "prosemirror-state";
import { EditorView } from "prosemirror-view";

const OLD = ["Old first", "Old second"];
const place = () => document.getElementById("app").appendChild(document.createElement("div"));

const lexical = createEditor({ onError: console.error });
lexical.setRootElement(Object.assign(place(), { contentEditable: "true", ariaLabel: "Lexical" }));
registerRichText(lexical);
lexical.update(() => $getRoot().append(...OLD.map((text) => $createParagraphNode().append($createTextNode(text)))));

const doc = schema.node(
  "doc",
  null,
  OLD.map((text) => schema.node("paragraph", null, schema.text(text))),
);
const prose = new EditorView(place(), {
  state: EditorState.create({ doc, plugins: [keymap(baseKeymap)] }),
  attributes: { "aria-label": "ProseMirror", style: "white-space: pre-wrap" },
});

const code = new CodeView({
  parent: place(),
  doc: OLD.join("\n"),
  extensions: [basicSetup, CodeView.contentAttributes.of({ "aria-label": "CodeMirror" })],
});

window.paragraphs = {
  Lexical: () =>
    lexical.read(() =>
      $getRoot()
        .getChildren()
        .map((node) => node.getTextContent()),
    ),
  ProseMirror: () => prose.state.doc.content.content.map((node) => node.textContent),
  CodeMirror: () => code.state.doc.toJSON(),
};
