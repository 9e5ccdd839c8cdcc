// The live events of /api/events, and `lost` when the connection is.

export const stream = new EventTarget();

// A browser allows six connections to a server, so its tabs share one stream through a worker.
const worker = new (globalThis.SharedWorker ?? Worker)(new URL("stream-worker.js", import.meta.url));
const channel = new BroadcastChannel(new URL("stream-worker.js", import.meta.url).href);
channel.onmessage = ({ data }) => stream.dispatchEvent(new CustomEvent(data.type, { detail: data.detail }));
addEventListener("pagehide", (event) => event.persisted || worker.terminate?.());

/** After an outage the old connection may be dead without having been closed. */
export const reconnect = () => channel.postMessage({ type: "reconnecting" });

export function listen(signal, handlers) {
  for (const [type, handle] of Object.entries(handlers)) {
    stream.addEventListener(type, (event) => handle(event.detail), { signal });
  }
}
