// Calls to the HTTP API. Addresses are relative, so a proxy may serve the dashboard under a path.

export class ApiError extends Error {
  constructor(status, detail) {
    super(`${detail[0].toUpperCase()}${detail.slice(1)}.`);
    this.status = status;
  }
}

export function address(path, query = {}) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null && value !== ""));
  return `api/${path}${given.size ? `?${given}` : ""}`;
}

async function call(method, url, body) {
  const isJson = body !== undefined && !(body instanceof FormData);
  const options = isJson ? { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } } : { body };
  const response = await fetch(url, { method, ...options }).catch(() => {
    throw new ApiError(0, "Eigenwatch is not answering; check that it is running");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok) return answer;
  if (response.status === 401) dispatchEvent(new Event("signed-out"));
  throw new ApiError(response.status, answer?.detail ?? `the server answered ${response.status}`);
}

export const api = {
  get: (path, query) => call("GET", address(path, query)),
  post: (path, body) => call("POST", address(path), body),
  put: (path, body) => call("PUT", address(path), body),
  patch: (path, body) => call("PATCH", address(path), body),
  delete: (path, query) => call("DELETE", address(path, query)),
};
