import { api } from "./api.js";

const form = document.querySelector("form");
const { name, password } = form.elements;
// A fragment is never sent to a server, so the link's secret reaches no proxy's log.
const link = new URLSearchParams(location.hash.slice(1)).get("link");
const enter = () => location.replace(`./${link ? "" : location.hash}`);

if (link) {
  for (const part of form.querySelectorAll("[data-for]")) part.hidden = part.dataset.for !== "link";
  name.value = "admin";
  password.autocomplete = "new-password";
  password.focus();
} else {
  // A browser withholds the cookie from a link on another site, but not from this call.
  api.get("session").then(enter, () => {});
}

addEventListener("hashchange", () => location.reload());

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const button = form.querySelector("button");
  if (button.ariaBusy === "true") return;
  button.ariaBusy = "true";
  try {
    await api.post("session", { name: name.value, password: password.value, link });
    enter();
  } catch (error) {
    form.querySelector(".error").textContent = error.message;
    button.ariaBusy = "false";
    password.select();
  }
});
