import { api } from "../public/api.js";

export const session = {};

export async function loadSession() {
  const now = await api.get("session");
  Object.assign(session, now, { isAdmin: now.role === "admin" });
}

export async function signOut() {
  await api.delete("session");
  location.replace("sign-in");
}
