/**
 * Tells which timers and workers an action set off. It runs in the page's own world, because nothing
 * else can see a timer's delay. It adds no name to the page, and it uses only built-ins that it took before the page
 * could replace them.
 *
 * @param {string} channel A random event name. The isolated world asks on it.
 */
function watchTimers(channel) {
  const { apply } = Reflect;
  const { slice } = String.prototype;
  const sourceOf = Function.prototype.toString;
  const detailOf = /** @type {() => string} */ (Object.getOwnPropertyDescriptor(CustomEvent.prototype, "detail")?.get);
  const Answer = CustomEvent;
  const now = performance.now.bind(performance);
  const send = performance.dispatchEvent.bind(performance);
  const defer = queueMicrotask.bind(window);
  /** @returns {any} */
  const table = () => ({ __proto__: null });

  /** @type {"load" | "input" | "following" | "rest"} */
  let phase = "load";
  /** What kind of timer is running, with the promise jobs that follow it. @type {"none" | "caused" | "background"} */
  let running = "none";
  let began = now();
  /** @type {Record<string, { due: number, delay: number, repeats: boolean, frame: boolean }>} */
  let pending = table();
  /** Quick timers, whoever set them. A widget may draw only at their beat. @type {typeof pending} */
  const beats = table();
  const SLOWEST_BEAT = 400;
  /** Callbacks that have run in this action. Setting one again is a loop. @type {Record<string, true>} */
  let fired = table();
  /** Callbacks that the page sets when left alone. @type {Record<string, true>} */
  let habits = table();
  let habitCount = 0;
  let printAsked = false;
  /** When this action asked each worker that has not answered since. @type {Record<number, number>} */
  let asked = table();

  /** @param {number} jobs */
  function leaveAfter(jobs) {
    if (jobs > 0) defer(() => leaveAfter(jobs - 1));
    else running = "none";
  }

  /**
   * The daemon finds this name in the stack of a request, and so knows that no input sent it.
   * @param {Function} callback @param {unknown} self @param {unknown[]} given
   */
  function standingTimer(callback, self, given) {
    return apply(callback, self, given);
  }

  /** @param {string} signature */
  function isCaused(signature) {
    if (phase !== "rest" && running !== "background") {
      return phase === "input" || running === "caused" || !habits[signature];
    }
    if (!habits[signature] && ++habitCount > 500) {
      habits = table();
      habitCount = 0;
    }
    habits[signature] = true;
    return false;
  }

  /** @param {"setTimeout" | "setInterval" | "requestAnimationFrame"} name */
  function watchSetter(name) {
    const frame = name === "requestAnimationFrame";
    const interval = name === "setInterval";
    /** @type {any} */ (window)[name] = new Proxy(window[name], {
      // @ts-expect-error No prototype, so that the page cannot add traps through Object.prototype.
      __proto__: null,
      apply(native, self, values) {
        const callback = values[0];
        if (typeof callback !== "function") return apply(native, self, values);
        const given = frame || values.length < 2 ? 0 : values[1];
        const delay = typeof given !== "object" && given > 0 ? +given : 0;
        const signature = `${name}${delay}${apply(slice, apply(sourceOf, callback, []), [0, 120])}`;
        const action = isCaused(signature) ? pending : null;
        const timer = { due: now() + delay, delay, repeats: interval || !!fired[signature], frame };
        const isFromInput = !!action && phase !== "load";
        /** @this {unknown} @param {unknown[]} given */
        values[0] = function (...given) {
          const run = isFromInput && (!interval || action === pending) ? apply : standingTimer;
          if (interval) timer.due = now() + delay;
          else delete beats[key];
          if (phase === "rest") return run(callback, this, given);
          running = action === pending ? "caused" : "background";
          if (action === pending) fired[signature] = true;
          if (!interval && action) delete action[key];
          try {
            return run(callback, this, given);
          } finally {
            leaveAfter(8);
          }
        };
        const id = apply(native, self, values);
        const key = `${frame}${id}`;
        if (action) action[key] = timer;
        if (!frame && delay <= SLOWEST_BEAT) beats[key] = timer;
        return id;
      },
    });
  }

  /** @param {"clearTimeout" | "clearInterval" | "cancelAnimationFrame"} name */
  function watchClearer(name) {
    /** @type {any} */ (window)[name] = new Proxy(window[name], {
      // @ts-expect-error As above.
      __proto__: null,
      apply(native, self, values) {
        if (typeof values[0] === "number") {
          const key = `${name === "cancelAnimationFrame"}${values[0]}`;
          delete pending[key];
          delete beats[key];
        }
        return apply(native, self, values);
      },
    });
  }

  function watchWorkers() {
    const { addEventListener } = EventTarget.prototype;
    /** @type {WeakMap<Worker, number>} */
    const numbers = new WeakMap();
    const numberOf = numbers.get.bind(numbers);
    const setNumber = numbers.set.bind(numbers);
    let count = 0;
    Worker.prototype.postMessage = new Proxy(Worker.prototype.postMessage, {
      // @ts-expect-error As above.
      __proto__: null,
      apply(native, self, values) {
        const result = apply(native, self, values);
        const known = numberOf(self);
        const number = known ?? ++count;
        if (!known) {
          setNumber(self, number);
          const noteAnswer = () => delete asked[number];
          apply(addEventListener, self, ["message", noteAnswer]);
          apply(addEventListener, self, ["error", noteAnswer]);
        }
        if (phase !== "rest" && running !== "background") asked[number] = now();
        return result;
      },
    });
  }

  /**
   * The age of the action, whether it asked to print, how long ago it last asked a worker that has not answered (or -1),
   * and then each pending timer as `time left,delay,repeats,frame,standing`.
   */
  function report() {
    let lastAsked = -1;
    for (const number in asked) if (asked[number] > lastAsked) lastAsked = asked[number];
    let text = `${now() - began} ${+printAsked} ${lastAsked < 0 ? -1 : now() - lastAsked}`;
    let room = 200;
    for (const key in pending) {
      const { due, delay, repeats, frame } = pending[key];
      if (room-- > 0) text += ` ${due - now()},${delay},${+repeats},${+frame},0`;
    }
    for (const key in beats) {
      if (!pending[key] && room-- > 0) text += ` ${beats[key].due - now()},${beats[key].delay},1,0,1`;
    }
    return text;
  }

  for (const name of /** @type {const} */ (["setTimeout", "setInterval", "requestAnimationFrame"])) watchSetter(name);
  for (const name of /** @type {const} */ (["clearTimeout", "clearInterval", "cancelAnimationFrame"]))
    watchClearer(name);
  watchWorkers();
  // A print preview stops the page until a person closes it, so only a person's click may open one.
  const activation = navigator.userActivation;
  window.print = new Proxy(window.print, {
    // @ts-expect-error As above.
    __proto__: null,
    apply(native, self, values) {
      if (phase === "rest" && activation.isActive) apply(native, self, values);
      else printAsked = true;
    },
  });
  performance.addEventListener(channel, (event) => {
    const request = apply(detailOf, event, []);
    if (request === "begin" || request === "end") {
      phase = request === "begin" ? "input" : "rest";
      began = now();
      printAsked = false;
      pending = table();
      fired = table();
      asked = table();
    } else if (request === "input") {
      phase = "input";
    } else {
      if (phase === "input") phase = "following";
      send(new Answer(`${channel}!`, /** @type {CustomEventInit} */ ({ __proto__: null, detail: report() })));
    }
  });
}
