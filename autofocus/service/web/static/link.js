// The page's connection to the daemon. Addresses are relative, so they carry the token if it has one.

const RETRY_MS = 1000;
const NO_DAEMON = {
  ok: false,
  error: { code: "no_daemon", message: "The daemon does not answer. Check that it is running." },
};

export async function post(path, message) {
  try {
    return await (await fetch(path, { method: "POST", body: JSON.stringify(message) })).json();
  } catch {
    return NO_DAEMON;
  }
}

export const ask = (command, fields = {}) => post("request", { command, ...fields });

// Calls `handlers[topic]` for each event, `handlers.frame` for each JPEG, and `handlers.lost`.
// A hidden page hangs up, so that Live View can rest.
export function listen(handlers) {
  let socket = null;

  function connect() {
    if (socket || document.hidden) return;
    const address = new URL("events", location.href);
    address.protocol = address.protocol.replace("http", "ws");
    const opened = (socket = new WebSocket(address));
    opened.onmessage = async ({ data }) => {
      if (typeof data === "string") {
        const event = JSON.parse(data);
        handlers[event.event]?.(event);
        return;
      }
      try {
        await handlers.frame(data);
      } finally {
        if (opened.readyState === WebSocket.OPEN) opened.send("shown");
      }
    };
    opened.onclose = () => {
      socket = null;
      if (!document.hidden) handlers.lost();
      setTimeout(connect, RETRY_MS);
    };
  }

  document.addEventListener("visibilitychange", () => (document.hidden ? socket?.close() : connect()));
  connect();
}
