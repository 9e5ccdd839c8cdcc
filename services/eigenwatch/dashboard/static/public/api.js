// Calls to the HTTP API. Addresses are relative, so a proxy may serve the dashboard under a path.

export class ApiError extends Error {
  constructor(status, detail) {
    super(`${detail[0].toUpperCase()}${detail.slice(1)}.`);
    this.status = status;
    this.isOutage = [0, 502, 503, 504].includes(status);
  }
}

export function address(path, query = {}) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null && value !== ""));
  return `api/${path}${given.size ? `?${given}` : ""}`;
}

const SAVE_PATIENCE_MS = 120_000;
let reading = new AbortController();

/** Fails every read that is still waiting. A save is left to finish. */
export function giveUpReading() {
  reading.abort();
  reading = new AbortController();
}

async function call(method, url, body) {
  const isJson = body !== undefined && !(body instanceof FormData);
  const options = isJson ? { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } } : { body };
  const signal = method === "GET" ? reading.signal : AbortSignal.timeout(SAVE_PATIENCE_MS);
  const unanswered = () => {
    dispatchEvent(new Event("unanswered"));
    const advice = method === "GET" ? "check that it is running" : "when it is back, check whether this was saved";
    throw new ApiError(0, `Eigenwatch is not answering; ${advice}`);
  };
  const response = await fetch(url, { method, signal, ...options }).catch(unanswered);
  const answer = await response.json().catch((error) => (error instanceof SyntaxError ? null : unanswered()));
  const change = response.headers.get("Eigenwatch-Change"); // the id by which it can be undone
  if (response.ok) return change ? { ...answer, change } : answer;
  if (method !== "GET" && [404, 412].includes(response.status)) dispatchEvent(new Event("moved-on"));
  if (response.status === 401) dispatchEvent(new Event("signed-out"));
  throw new ApiError(response.status, answer?.detail ?? `the server answered ${response.status}`);
}

/** The query with which a change says what was on screen. If that has moved on, the change is refused. */
export const asSeen = ({ version }) => ({ version });

export const api = {
  get: (path, query) => call("GET", address(path, query)),
  post: (path, body, query) => call("POST", address(path, query), body),
  put: (path, body, query) => call("PUT", address(path, query), body),
  patch: (path, body, query) => call("PATCH", address(path, query), body),
  delete: (path, query) => call("DELETE", address(path, query)),
};
