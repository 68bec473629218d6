import "@xterm/xterm/css/xterm.css";
import { Terminal } from "@xterm/xterm";

const terminal = new Terminal({ rows: 8 });
terminal.open(document.getElementById("app"));
terminal.write("$ ");
Object.assign(window, { received: "", echoes: true });
terminal.onData((data) => {
  window.received += data;
  if (window.echoes) terminal.write(data.replace("\r", "\r\n$ "));
});
