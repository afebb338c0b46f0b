// Conveniences only: every page and form works without them.
"use strict";

const all = (selector, root = document) => [...root.querySelectorAll(selector)];

// A page with [data-refresh-s] fetches itself again, and swaps each [data-live] part that is not in use.
async function refresh() {
  if (document.hidden) return;
  const response = await fetch(location.href).catch(() => null);
  if (response?.redirected) return location.reload(); // the session has ended
  document.getElementById("not-refreshing").hidden = Boolean(response?.ok);
  if (!response?.ok) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of all("[data-live]")) {
    const replacement = fresh.getElementById(part.id);
    if (replacement && !part.querySelector(":focus-visible")) part.replaceWith(replacement);
  }
}

for (const clock of all("[data-refresh-s]")) {
  setInterval(refresh, 1000 * clock.dataset.refreshS);
  document.addEventListener("visibilitychange", refresh);
}

// Inside [data-switch=NAME], a [data-for] part shows only while that select has one of its values.
for (const scope of all("[data-switch]")) {
  const choice = scope.querySelector(`[name="${scope.dataset.switch}"]`);
  const show = () => all("[data-for]", scope).forEach((part) => (part.hidden = !part.dataset.for.split(" ").includes(choice.value)));
  choice.addEventListener("change", show);
  show();
}

// The frequencies follow the form as it is typed.
for (const form of all("form[data-preview]")) {
  let timer;
  const preview = async () => {
    const response = await fetch("/frequencies", { method: "POST", body: new URLSearchParams(new FormData(form)) });
    if (response.ok && !response.redirected) document.getElementById(form.dataset.preview).innerHTML = await response.text();
  };
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(preview, 300);
  });
}

// A choice takes effect at once, unless it is only being passed with the keyboard.
for (const choice of all("form[data-instant] select")) {
  let byKeyboard = false;
  choice.addEventListener("keydown", () => (byKeyboard = true));
  choice.addEventListener("pointerdown", () => (byKeyboard = false));
  choice.addEventListener("change", () => byKeyboard || choice.form.requestSubmit());
}

document.addEventListener("submit", (event) => {
  const question = event.target.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// The arrow keys step between snapshots, and keep the place on the page.
document.addEventListener("keydown", (event) => {
  const rel = { ArrowLeft: "prev", ArrowRight: "next" }[event.key];
  const link = rel && document.querySelector(`[data-arrow-keys] [rel=${rel}]`);
  if (!link || event.altKey || event.metaKey || event.target.closest("input, select, textarea, .scroll")) return;
  const inView = all("section[id]").findLast((section) => section.getBoundingClientRect().top < innerHeight / 4);
  location.assign(link.href + (inView ? `#${inView.id}` : ""));
});

// Times are shown in UTC. The browser's own zone is in their tooltips, and on offer in forms.
document.addEventListener("mouseover", ({ target }) => {
  if (target instanceof HTMLTimeElement) target.title = new Date(target.dateTime).toLocaleString([], { timeZoneName: "short" });
});
document.getElementById("zones")?.append(new Option("", Intl.DateTimeFormat().resolvedOptions().timeZone));

// A notice is for this visit, not for a reload or a bookmark.
const address = new URL(location.href);
if (address.searchParams.has("done")) {
  address.searchParams.delete("done");
  history.replaceState(null, "", address);
}
