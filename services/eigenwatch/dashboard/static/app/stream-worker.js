// Holds the one event stream of this browser, and passes its events to every tab.

const TYPES = ["arrival", "revision", "removal", "forgotten", "ready", "reset"];
const channel = new BroadcastChannel(location.href);
let source, retry;

function connect() {
  source?.close();
  clearTimeout(retry);
  source = new EventSource("../api/events");
  for (const type of TYPES) {
    source.addEventListener(type, (event) => channel.postMessage({ type, detail: JSON.parse(event.data) }));
  }
  source.onerror = () => {
    channel.postMessage({ type: "lost" });
    // It retries a broken connection by itself, but not a refusal.
    if (source.readyState === EventSource.CLOSED) retry = setTimeout(connect, 3000);
  };
}

channel.onmessage = connect;
connect();
