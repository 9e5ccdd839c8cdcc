// Numbers and times as people read them, in the browser's language and time zone.

const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const UNITS = [
  ["day", 86400],
  ["hour", 3600],
  ["minute", 60],
];

export const number = (value) => value.toLocaleString();
export const percent = (share) => `${Math.round(share * 100)}%`;
export const count = (value, one, many = `${one}s`) => `${number(value)} ${value === 1 ? one : many}`;
export const sentence = (text) => text && `${text[0].toUpperCase()}${text.slice(1)}`;
export const day = (time) => new Date(time).toLocaleDateString([], { dateStyle: "medium" });

export function moment(time) {
  const date = new Date(time);
  if (date.toDateString() === new Date().toDateString()) return date.toLocaleTimeString();
  const year = date.getFullYear() === new Date().getFullYear() ? undefined : "numeric";
  return date.toLocaleString([], { year, month: "short", day: "numeric", hour: "numeric", minute: "2-digit" });
}

export function ago(time) {
  const seconds = (Date.now() - new Date(time)) / 1000;
  const unit = UNITS.find(([, length]) => seconds >= length);
  return unit ? relative.format(-Math.floor(seconds / unit[1]), unit[0]) : "just now";
}

export function bytes(size) {
  const power = Math.min(4, Math.floor(Math.log10(size || 1) / 3));
  return `${number(Number((size / 1000 ** power).toPrecision(3)))} ${["B", "kB", "MB", "GB", "TB"][power]}`;
}

/** As a date input and a time input want it, joined by T. */
export function localInput(time) {
  const date = new Date(time);
  return new Date(date - date.getTimezoneOffset() * 60000).toISOString().slice(0, 16);
}
