import "flatpickr/dist/flatpickr.css";
import "tom-select/dist/css/tom-select.css";
import flatpickr from "flatpickr";
import IMask from "imask";
import Sortable from "sortablejs";
import TomSelect from "tom-select";

const items = ["One", "Two", "Three", "Four"]
  .map((name) => `<li style="padding:12px;cursor:grab">${name}</li>`)
  .join("");
document.getElementById("app").innerHTML = `
  <label>Phone <input id=phone></label> <label>Day <input id=day></label>
  <label for=knot>Knot</label><select id=knot><option value="">Pick</option></select>
  <ul id=native>${items}</ul><ul id=scripted>${items.replaceAll(">O", ">Only O").replaceAll(">T", ">Only T").replaceAll(">F", ">Only F")}</ul>`;

window.mask = IMask(document.getElementById("phone"), { mask: "(000) 000-0000" });
flatpickr("#day", { defaultDate: "2027-03-01" });
new TomSelect("#knot", { options: Array.from({ length: 400 }, (_, n) => ({ value: `k${n}`, text: `Knot ${n}` })) });
Sortable.create(document.getElementById("native"), { animation: 150, swapThreshold: 0.6 });
Sortable.create(document.getElementById("scripted"), { animation: 150, forceFallback: true, fallbackTolerance: 8 });
