import {
  Autocomplete,
  Button,
  Dialog,
  DialogTitle,
  FormControlLabel,
  MenuItem,
  Slider,
  Switch,
  TextField,
} from "@mui/material";
import { useState } from "react";
import { createRoot } from "react-dom/client";
import Select from "react-select";

const PORTS = ["Bergen", "Cadiz", "Porto", "Porto Santo"];

function Kit() {
  const [state, setState] = useState({
    port: "",
    town: null,
    crew: [],
    depth: 10,
    lights: false,
    note: "",
    open: false,
  });
  const set = (change) => setState({ ...state, ...change });
  window.state = state;
  return (
    <div style={{ display: "grid", gap: 24, width: 400 }}>
      <TextField label="Note" value={state.note} onChange={(event) => set({ note: event.target.value })} />
      <TextField select label="Port" value={state.port} onChange={(event) => set({ port: event.target.value })}>
        {PORTS.map((port) => (
          <MenuItem key={port} value={port}>
            {port}
          </MenuItem>
        ))}
      </TextField>
      <Autocomplete
        options={PORTS}
        onChange={(_, town) => set({ town })}
        renderInput={(field) => <TextField {...field} label="Town" />}
      />
      <Select
        isMulti
        aria-label="Crew"
        options={["Cook", "Mate", "Pilot"].map((label) => ({ label, value: label }))}
        onChange={(crew) => set({ crew: crew.map(({ value }) => value) })}
      />
      <Slider aria-label="Depth" value={state.depth} onChange={(_, depth) => set({ depth })} />
      <FormControlLabel
        label="Lights"
        control={<Switch checked={state.lights} onChange={(_, lights) => set({ lights })} />}
      />
      <Button onClick={() => set({ open: true })}>Sail</Button>
      <Dialog open={state.open}>
        <DialogTitle>Ready to sail?</DialogTitle>
        <Button onClick={() => set({ open: false })}>Aye</Button>
      </Dialog>
    </div>
  );
}

createRoot(document.getElementById("app")).render(<Kit />);
