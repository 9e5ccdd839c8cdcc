import { address, api } from "../../public/api.js";
import { h } from "../dom.js";
import { day } from "../format.js";
import { actions, button, empty, field, heading, section, select, table, toast } from "../parts/basics.js";
import { ask, confirmThat } from "../parts/dialog.js";
import { session, signOut } from "../session.js";

const COLUMNS = ["Name", "Role", "Added", ""];
const nameField = (hint) => field("Name", { name: "name", required: true, maxlength: 100 }, hint);
const ROLES = [
  ["viewer", "Viewer: can look"],
  ["admin", "Admin: can change and erase"],
];
const roleField = (chosen) => select("Role", "role", ROLES, chosen);
const tokensField = (label, tokens) =>
  tokens.length > 0 &&
  select(`${label}: ${tokens.map(({ name }) => name).join(", ")}`, "keep_tokens", [
    ["false", "Revoke them"],
    ["true", "Keep them working"],
  ]);
const passwordField = (label) =>
  field(
    label,
    { name: "password", type: "password", autocomplete: "new-password", required: true, minlength: 10 },
    "At least 10 characters.",
  );

export async function accessPage({ reload }) {
  const top = heading(
    "Access",
    `Signed in as ${session.name}`,
    button("Change password", changePassword),
    button("Sign out", signOut),
  );
  if (!session.isAdmin)
    return [top, empty("You can look, but not change anything", "An admin manages users and API tokens.")];

  const [users, tokens] = await Promise.all([api.get("users"), api.get("tokens")]);
  const tool = (label, dialog, look = "") => button(label, async () => (await dialog()) && reload(), `.small${look}`);
  const cells = (account, ...tools) => [account.name, account.role, day(account.created), actions(tools)];
  const madeBy = (user) => tokens.items.filter(({ creator }) => creator === user.id);
  const userCells = (user) =>
    user.id === session.user
      ? cells(user, h("small", {}, "This is you"))
      : cells(
          user,
          tool("Reset password", () => resetPassword(user)),
          tool("Change role", () => changeRole(user, madeBy(user))),
          tool("Unlock", () => unlock(user)),
          tool("Remove", () => removeUser(user, madeBy(user)), ".danger"),
        );
  const tokenTable = table(
    COLUMNS,
    tokens.items.map((token) =>
      cells(
        token,
        tool("Revoke", () => revoke(token), ".danger"),
      ),
    ),
  );
  return [
    top,
    section("Users", tool("Add a user", addUser), table(COLUMNS, users.items.map(userCells))),
    section(
      "API tokens",
      tool("Add a token", addToken),
      tokens.items.length
        ? tokenTable
        : empty("No tokens yet", "Scripts and Prometheus use a token instead of a password."),
      h("small", {}, "The ", h("a", { href: address("openapi.json") }, "OpenAPI document"), " describes every route."),
    ),
  ];
}

const changePassword = () =>
  ask({
    title: "Change password",
    body: [
      field("Current password", {
        name: "current",
        type: "password",
        autocomplete: "current-password",
        required: true,
      }),
      passwordField("New password"),
    ],
    submit: "Save",
    action: (values) =>
      api.put("session/password", values).then(() => toast("Changed. You are signed out everywhere else.")),
  });

const addUser = () =>
  ask({
    title: "Add a user",
    body: [nameField(), roleField(), passwordField("Password")],
    submit: "Add",
    action: (values) => api.post("users", values),
  });

const resetPassword = (user) =>
  ask({
    title: `New password for ${user.name}`,
    body: passwordField("Password"),
    submit: "Save",
    action: (values) =>
      api.put(`users/${user.id}/password`, values).then(() => toast(`${user.name} has a new password, and is signed out.`)),
  });

const changeRole = (user, tokens) =>
  ask({
    title: `Role of ${user.name}`,
    body: [
      roleField(user.role),
      user.role === "admin" &&
        tokensField(
          "If they become a viewer, the admin tokens that they made",
          tokens.filter(({ role }) => role === "admin"),
        ),
    ],
    submit: "Save",
    action: ({ role, keep_tokens }) => api.patch(`users/${user.id}`, { role, keep_tokens: keep_tokens === "true" }),
  });

const unlock = (user) =>
  api.post(`users/${user.id}/unlock`).then(() => toast(`${user.name} can try to sign in again.`));

const removeUser = (user, tokens) =>
  ask({
    title: `Remove ${user.name}?`,
    body: [h("p", {}, "They are signed out at once."), tokensField("The API tokens that they made", tokens)],
    submit: "Remove",
    action: (values) => api.delete(`users/${user.id}`, values),
    isDangerous: true,
  });

const revoke = (token) =>
  confirmThat(`Revoke ${token.name}?`, "Whatever uses it stops working.", "Revoke", () =>
    api.delete(`tokens/${token.id}`),
  );

async function addToken() {
  const issued = await ask({
    title: "Add a token",
    body: [nameField("What will use it."), roleField()],
    submit: "Add",
    action: (values) => api.post("tokens", values),
  });
  if (!issued) return false;
  const secret = field(
    "Token",
    { value: issued.token, readonly: true, onfocus: ({ target }) => target.select() },
    "Send it as `Authorization: Bearer TOKEN`.",
  );
  await ask({
    title: "Copy it now",
    body: [h("p", {}, "Only its hash is stored, so it cannot be shown again."), secret],
  });
  return true;
}
