import { useState } from "react";
import { createRoot } from "react-dom/client";

function Form() {
  const [state, setState] = useState({ name: "old", code: "", day: "", size: "S", agreed: false });
  const bind = (key, change = (text) => text) => ({
    "aria-label": key,
    value: state[key],
    onChange: ({ target }) => setState({ ...state, [key]: change(target.value) }),
  });
  window.state = state;
  return (
    <form>
      <input {...bind("name")} />
      <input {...bind("code", (text) => text.toUpperCase())} />
      <input type="date" {...bind("day")} />
      <select {...bind("size")}>
        <option>S</option>
        <option>L</option>
      </select>
      <input
        type="checkbox"
        aria-label="agreed"
        checked={state.agreed}
        onChange={() => setState({ ...state, agreed: !state.agreed })}
      />
    </form>
  );
}

createRoot(document.getElementById("app")).render(<Form />);
