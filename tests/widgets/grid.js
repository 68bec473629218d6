import { AllCommunityModule, createGrid, ModuleRegistry } from "ag-grid-community";

ModuleRegistry.registerModules([AllCommunityModule]);
const holder = Object.assign(document.getElementById("app"), { style: "height: 500px" });
window.grid = createGrid(holder, {
  rowData: Array.from({ length: 10_000 }, (_, n) => ({ ship: `Ship ${n + 1}`, cargo: `Cargo ${n + 1}` })),
  columnDefs: [{ field: "ship" }, { field: "cargo", editable: true }],
  rowSelection: { mode: "multiRow" },
  rowHeight: 40,
});
