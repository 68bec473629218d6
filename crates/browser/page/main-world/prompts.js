/**
 * Holds each call that would make the browser show a prompt, until the daemon has said what to do. No protocol tells of
 * most prompts or closes them, and some take all of a tab's input. This guards nothing: a page that gets past it meets
 * the browser's own prompt.
 *
 * @param {string} channel The isolated world listens on it for `id kind detail`, and answers with `id answer`.
 */
function holdPrompts(channel) {
  const { apply } = Reflect;
  const detailOf = /** @type {() => string} */ (Object.getOwnPropertyDescriptor(CustomEvent.prototype, "detail")?.get);
  const Message = CustomEvent;
  const send = performance.dispatchEvent.bind(performance);
  const activation = navigator.userActivation;
  /** @type {any} */
  const global = window;
  /** @type {Record<string, (answer: string) => void>} */
  const waiting = /** @type {any} */ ({ __proto__: null });
  let count = 0;

  /** Tells whether the isolated world took the matter over. @param {number} id @param {string} kind */
  const tell = (id, kind, detail = "") =>
    !send(new Message(`${channel}-prompt`, { cancelable: true, detail: `${id} ${kind} ${detail}` }));

  performance.addEventListener(`${channel}-prompt!`, (event) => {
    const [id, answer] = apply(detailOf, event, []).split(" ");
    waiting[id]?.(answer);
  });

  /** @param {any} holder @param {string} name @param {(go: (given?: any[]) => any, values: any[]) => any} around */
  function wrap(holder, name, around) {
    if (!holder?.[name]) return;
    holder[name] = new Proxy(holder[name], {
      // @ts-expect-error No prototype, so that the page cannot add traps through Object.prototype.
      __proto__: null,
      apply: (native, self, values) => around((given = values) => apply(native, self, given), values),
    });
  }

  /**
   * @param {string} kind
   * @param {(withdrawn: AbortSignal) => unknown} go Makes the browser's own call.
   * @param {(answer: string) => unknown} cancel Does what the browser does when a person cancels.
   * @param {{ detail?: string, signal?: AbortSignal }} [options]
   */
  function ask(kind, go, cancel, { detail, signal } = {}) {
    const id = ++count;
    const withdrawal = new AbortController();
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      signal?.addEventListener("abort", () => reject(signal.reason));
      waiting[id] = (answer) => {
        if (answer === "withdraw") withdrawal.abort(new DOMException("The prompt was closed.", "NotAllowedError"));
        else
          new Promise((done) => done(answer === "native" ? go(withdrawal.signal) : cancel(answer))).then(
            resolve,
            reject,
          );
      };
      if (!tell(id, kind, detail)) waiting[id]("native");
    }).finally(() => {
      delete waiting[id];
      tell(id, "ended");
    });
  }

  /** @param {string} name */
  const failure = (name) => () => Promise.reject(new DOMException("The user cancelled the request.", name));
  const denial = failure("NotAllowedError");

  /** @param {any} holder @param {string} name @param {string} kind */
  const permission = (holder, name, kind) => wrap(holder, name, (go) => ask(kind, () => go(), denial));

  /** The browser opens these only after a click or a key. @param {any} holder @param {string} name @param {string} kind @param {() => unknown} cancel */
  const chooser = (holder, name, kind, cancel) =>
    wrap(holder, name, (go) => (activation.isActive ? ask(kind, () => go(), cancel) : go()));

  permission(global.Notification, "requestPermission", "notifications");
  permission(global.PushManager?.prototype, "subscribe", "notifications");
  permission(Navigator.prototype, "requestMIDIAccess", "midi");
  permission(global.IdleDetector, "requestPermission", "idle");
  permission(global, "queryLocalFonts", "fonts");
  permission(global, "getScreenDetails", "screens");

  /** @param {MediaStreamConstraints} [wanted] */
  const mediaKind = (wanted) => (wanted?.video ? (wanted.audio ? "cameraAndMicrophone" : "camera") : "microphone");
  wrap(global.MediaDevices?.prototype, "getUserMedia", (go, [wanted]) =>
    wanted?.video || wanted?.audio ? ask(mediaKind(wanted), () => go(), denial) : go(),
  );
  for (const name of ["getUserMedia", "webkitGetUserMedia"]) {
    wrap(
      Navigator.prototype,
      name,
      (go, [wanted, , fail]) => void ask(mediaKind(wanted), () => go(), denial).catch(fail),
    );
  }

  /** A watch has its id before the browser has given one. @type {Map<number, number>} */
  const watches = new Map();
  let lastWatch = 1e6;
  /** The watches that have an emulated location. @type {Map<number, (position: unknown) => void>} */
  const followers = new Map();
  /** @param {string} location Latitude and longitude, with a comma. */
  function positionAt(location) {
    const [latitude, longitude] = location.split(",").map(Number);
    const coords = {
      latitude,
      longitude,
      accuracy: 10,
      altitude: null,
      altitudeAccuracy: null,
      heading: null,
      speed: null,
    };
    return { coords, timestamp: Date.now() };
  }
  waiting[0] = (location) => {
    for (const found of followers.values()) found(positionAt(location));
  };
  for (const name of ["getCurrentPosition", "watchPosition"]) {
    wrap(global.Geolocation?.prototype, name, (go, [found, failed, options]) => {
      if (typeof found !== "function") return go();
      const watch = ++lastWatch;
      /** @param {(value?: unknown) => void} done */
      const locate = (done) => {
        /** @param {((result: unknown) => void) | undefined} callback */
        const noting = (callback) => (/** @type {unknown} */ result) => {
          done();
          callback?.(result);
        };
        if (!watches.has(watch)) return done();
        const id = go([noting(found), noting(failed), options]);
        if (id) watches.set(watch, id);
        else watches.delete(watch);
      };
      /** @param {string} answer */
      const emulate = (answer) => {
        if (!answer.includes(",")) return denial();
        if (!watches.delete(watch)) return;
        if (name === "watchPosition") followers.set(watch, found);
        // What the page's callback throws is no failure to locate.
        queueMicrotask(() => found(positionAt(answer)));
      };
      watches.set(watch, 0);
      ask("location", () => new Promise(locate), emulate).catch(() => failed?.({ code: 1, PERMISSION_DENIED: 1 }));
      return name === "watchPosition" ? watch : undefined;
    });
  }
  wrap(global.Geolocation?.prototype, "clearWatch", (go, [watch]) => {
    go([watches.get(watch) ?? watch]);
    watches.delete(watch);
    followers.delete(watch);
  });

  for (const name of ["get", "create"]) {
    wrap(global.CredentialsContainer?.prototype, name, (go, [options]) => {
      const signal = options?.signal;
      // A conditional request only adds to a field's suggestions, and a silent one shows nothing.
      if (!options || ["conditional", "silent"].includes(options.mediation)) return go();
      if (options.identity || options.digital) return ask("identity", () => go(), failure("NetworkError"), { signal });
      if (!options.publicKey) return go();
      /** @param {AbortSignal} withdrawn */
      const show = (withdrawn) => go([{ ...options, signal: AbortSignal.any([withdrawn, signal ?? withdrawn]) }]);
      return ask(name === "get" ? "passkey" : "newPasskey", show, denial, { signal });
    });
  }

  chooser(global.USB?.prototype, "requestDevice", "usb", failure("NotFoundError"));
  chooser(global.Bluetooth?.prototype, "requestDevice", "bluetooth", failure("NotFoundError"));
  chooser(global.Serial?.prototype, "requestPort", "serial", failure("NotFoundError"));
  chooser(global.HID?.prototype, "requestDevice", "hid", () => []);
  chooser(global.EyeDropper?.prototype, "open", "color", failure("AbortError"));
  chooser(global.BeforeInstallPromptEvent?.prototype, "prompt", "install", () => ({ outcome: "dismissed" }));
  chooser(global, "showSaveFilePicker", "saveFile", failure("AbortError"));
  chooser(global, "showDirectoryPicker", "folder", failure("AbortError"));
  wrap(global.MediaDevices?.prototype, "getDisplayMedia", (go) => ask("screenCapture", () => go(), denial));
  wrap(global.PaymentRequest?.prototype, "show", (go) => ask("payment", () => go(), failure("AbortError")));
  wrap(Navigator.prototype, "share", (go, [data]) => {
    const detail = [data?.title, data?.text, data?.url].filter(Boolean).join(" ");
    return activation.isActive ? ask("share", () => go(), failure("AbortError"), { detail }) : go();
  });
  wrap(Navigator.prototype, "registerProtocolHandler", (go, [scheme]) => {
    ask("protocolHandler", () => go(), denial, { detail: `${scheme}:` }).catch(() => {});
  });
  wrap(global, "open", (go, [address]) => (address && tell(0, "window", `${address}`) ? null : go()));

  /** The protocol can give files only to a field, so this stands in for a handle to one. @param {File} file */
  function readOnlyHandle(file) {
    /** @param {{ mode?: string }} [wanted] */
    const state = async (wanted) => (wanted?.mode === "readwrite" ? "denied" : "granted");
    const write = () => ask("writeFile", denial, denial, { detail: file.name });
    const handle = Object.create(FileSystemFileHandle.prototype);
    const members = {
      kind: "file",
      name: file.name,
      getFile: async () => file,
      isSameEntry: async (/** @type {unknown} */ other) => other === handle,
      queryPermission: state,
      requestPermission: (/** @type {{ mode?: string }} */ wanted) =>
        wanted?.mode === "readwrite" ? write().catch(() => "denied") : state(wanted),
      createWritable: write,
    };
    for (const [name, value] of Object.entries(members)) Object.defineProperty(handle, name, { value });
    return handle;
  }

  wrap(global, "showOpenFilePicker", (go, [options]) => {
    if (!activation.isActive) return go();
    if (!tell(0, "acting")) return ask("openFile", () => go(), failure("AbortError"));
    return new Promise((resolve) => {
      const field = Object.assign(document.createElement("input"), { type: "file", multiple: !!options?.multiple });
      field.onchange = () => resolve([...(field.files ?? [])].map(readOnlyHandle));
      field.click();
    });
  });

  // `checkValidity` fires the same events as these do, but shows nothing.
  /** @param {() => unknown} go */
  function validateOpenly(go) {
    tell(0, "validating");
    try {
      return go();
    } finally {
      tell(0, "validated");
    }
  }
  wrap(HTMLFormElement.prototype, "requestSubmit", validateOpenly);
  for (const kind of [HTMLFormElement, HTMLInputElement, HTMLSelectElement, HTMLTextAreaElement]) {
    wrap(kind.prototype, "reportValidity", validateOpenly);
  }
}
