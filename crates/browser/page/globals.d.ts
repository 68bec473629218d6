/** The event name on which `watchTimers` listens. */
declare const CHANNEL: string;

/** A binding that exists in Marlin's isolated world only. */
declare function reportPassword(value: string): void;

type Point = { x: number; y: number };

type Obstacle =
  | { kind: "gone" | "hidden" | "disabled" | "readonly" | "notField" | "unfocusable" }
  | { kind: "covered"; role: string; name: string; lasting: boolean };
