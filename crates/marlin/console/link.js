// The socket to the daemon.

export const inPanel = location.protocol === "chrome-extension:";

const RETRY_MS = 1000;
const KEY_NAME = `key${location.pathname}`;

/** @type {WebSocket | null} */
let socket = null;

/** The key comes in the address, which is then cleaned, and stays with this tab for a reload. */
function takeKey() {
  if (location.hash) sessionStorage.setItem(KEY_NAME, location.hash.slice(1));
  history.replaceState(null, "", location.pathname);
  return sessionStorage.getItem(KEY_NAME) ?? "";
}

/** The side panel has its key in a file of its own, which is there only while the desk runs. */
async function findDesk() {
  if (!inPanel) return { host: location.host, key: takeKey() };
  return /** @type {{ host: string, key: string }} */ (await (await fetch("/link.json")).json());
}

/** @param {Record<string, unknown>} request */
export function send(request) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(request));
}

/** @param {{ news: (news: News) => void, frame: (frame: ArrayBuffer) => void, lost: () => void }} hear */
export async function connect(hear) {
  const { host, key } = await findDesk();
  const opened = Object.assign(new WebSocket(`ws://${host}/console/socket`), { binaryType: "arraybuffer" });
  socket = opened;
  opened.onopen = () => opened.send(key);
  opened.onclose = () => {
    hear.lost();
    setTimeout(connect, RETRY_MS, hear);
  };
  opened.onmessage = ({ data }) => {
    if (data instanceof ArrayBuffer) return hear.frame(data);
    const news = JSON.parse(data);
    if (news.refused) opened.onclose = null;
    hear.news(news);
  };
}

addEventListener("hashchange", () => location.reload());
