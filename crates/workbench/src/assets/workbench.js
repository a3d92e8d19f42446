// The server renders everything. This sends forms without losing other edits, lints, polls, and binds keys.

const TYPING_PAUSE_MS = 350;
const POLL_MS = 700;
const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

/** Requests go one at a time, so that a late lint never overwrites what a save showed. */
let queue = Promise.resolve();
const inTurn = (work) => (queue = queue.then(work).catch(() => say("The workbench does not answer. Is it still running?")));

function say(text) {
  $("#status").textContent = text;
  clearTimeout(say.timer);
  say.timer = setTimeout(() => ($("#status").textContent = ""), 4000);
}

async function ask(url, options) {
  const response = await fetch(url, options);
  const text = await response.text();
  return { response, text, page: new DOMParser().parseFromString(text, "text/html") };
}

const post = (form, fields) => ask(form.getAttribute("action"), { method: "POST", body: new URLSearchParams(fields) });

function showNotice(form, { page, text }) {
  const notice = $("#notice", page);
  const place = $(".feedback", form);
  if (notice && place) place.replaceChildren(...notice.childNodes);
  else say(notice ? $(".problems li > div > div", notice).textContent : text);
}

function localiseTimes(within) {
  const style = { dateStyle: "medium", timeStyle: "short" };
  for (const time of $$("time", within)) time.textContent = new Date(time.dateTime).toLocaleString([], style);
}

/** Shows the new page, but for forms with unsaved edits, and keeps the focus where it was. */
function swap(page, sent) {
  const active = document.activeElement;
  const [anchor, position] = [active.closest("main [id]")?.id, $$("form").indexOf(sent)];
  const [main, scroll] = [$("main", page), scrollY];
  localiseTimes(main);
  for (const form of $$("form.dirty[id]")) {
    const fresh = page.getElementById(form.id);
    // Its test has changed on the disk. It stays in sight, and saving it reports the conflict.
    if (fresh) fresh.replaceWith(form);
    else main.prepend(form);
    form.closest("details")?.setAttribute("open", "");
  }
  $("main").replaceWith(main);
  const place = document.getElementById(anchor) ?? $$("form")[position];
  const target = place?.matches("[tabindex]") ? place : place && $(`[name="${active.name}"]:not(button, input), textarea`, place);
  const folded = target?.closest("details:not([open])");
  (active.isConnected ? active : folded ? $("summary", folded) : target)?.focus({ preventScroll: true });
  scrollTo(0, scroll);
}

async function save(form, fields) {
  if (!form.isConnected && form.id) return;
  const answer = await post(form, fields);
  if (!answer.response.ok) return showNotice(form, answer);
  const sent = new Map(fields);
  const hasChanged = form.matches("[data-autosave]") && $("textarea", form).value !== sent.get("note");
  form.classList.toggle("dirty", hasChanged);
  if (!answer.response.redirected) return showNotice(form, answer);
  const to = new URL(answer.response.url);
  if (to.pathname !== location.pathname || !form.closest("li, .editor")) return location.assign(to);
  history.replaceState(null, "", to);
  swap(answer.page, form);
  say("Saved");
}

/** What is typed while a form is on its way would be lost with it. */
function hold(form, isSending) {
  form.isSending = isSending;
  for (const field of $$("textarea", form)) field.readOnly = isSending;
}

async function lint(form) {
  if (!form.isConnected || !form.matches(".dirty")) return;
  showNotice(form, await post(form, [...new FormData(form), ["intent", "lint"]]));
}

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (form.getAttribute("method") !== "post") return;
  event.preventDefault();
  if (submitter?.dataset.confirm && !confirm(submitter.dataset.confirm)) return;
  if (form.isSending) return;
  clearTimeout(form.timer);
  const fields = [...new FormData(form, submitter)];
  hold(form, !form.matches("[data-autosave]"));
  inTurn(() => save(form, fields).finally(() => hold(form, false)));
});

document.addEventListener("input", ({ target }) => {
  if (target.matches("[data-filter]")) {
    const wanted = target.value.toLowerCase();
    for (const item of $$("[data-item]")) item.hidden = !item.textContent.toLowerCase().includes(wanted);
  }
  const form = target.form;
  if (!form) return;
  form.classList.add("dirty");
  const row = target.closest(".check:last-child");
  if (row && target.name === "check") {
    row.after(row.cloneNode(true));
    $("textarea", row.nextSibling).value = "";
    $("[type=checkbox]", row.nextSibling).checked = false;
  }
  clearTimeout(form.timer);
  if (form.matches("[data-autosave]")) form.timer = setTimeout(() => form.requestSubmit(), TYPING_PAUSE_MS);
  else if (form.matches("[data-lint]")) form.timer = setTimeout(() => inTurn(() => lint(form)), TYPING_PAUSE_MS);
});

document.addEventListener("change", ({ target }) => target.matches("[data-saves]") && target.form.requestSubmit());

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href]");
  if (link?.matches("[data-discard]")) {
    event.preventDefault();
    link.closest("form").classList.remove("dirty");
    inTurn(async () => swap((await ask(location.href)).page));
  } else if (link && $("[data-autosave].dirty")) {
    event.preventDefault();
    for (const form of $$("[data-autosave].dirty")) form.requestSubmit();
    inTurn(() => location.assign(link.href));
  } else if (link?.matches('[href^="/plan"], [href^="/drafts?"]')) {
    say("Rehearsing for the estimate…");
  }
});

addEventListener("beforeunload", (event) => $("form.dirty[method=post]") && event.preventDefault());

/** Keys while typing: save, or leave the field. */
function keyInField(event) {
  const { key, target, ctrlKey, metaKey, shiftKey, isComposing } = event;
  const isOneLine = target.form?.matches(".trigger") && target.matches("textarea");
  if (key === "Escape") target.blur();
  else if ((ctrlKey || metaKey) && (key === "s" || key === "Enter")) target.form?.requestSubmit();
  else if (key === "Enter" && isOneLine && !shiftKey && !isComposing) target.form.requestSubmit();
  else return;
  event.preventDefault();
}

function keyOnPage(event) {
  const checks = $$(".checks > [tabindex]");
  const check = event.target.closest(".checks > [tabindex]");
  const step = { j: 1, k: -1 }[event.key];
  const side = check ? $$(".card", check.closest(".sides")).indexOf(check.closest(".card")) : 0;
  const key = CSS.escape(event.key);
  const target = step
    ? checks.at(check ? (checks.indexOf(check) + step) % checks.length : Math.min(step, 0))
    : event.key === "n"
      ? $(`#note-${side} textarea`)
      : (check && $(`[data-item-key="${key}"]`, check)) || $(`[data-key="${key}"]`);
  if (!target) return;
  event.preventDefault();
  if (target.matches("a, button")) target.click();
  else target.focus();
}

document.addEventListener("keydown", (event) => {
  if (event.target.matches("textarea, input, select")) keyInField(event);
  else if (!event.ctrlKey && !event.metaKey && !event.altKey && !event.repeat) {
    const scrolls = event.key.startsWith("Arrow") && event.target.scrollWidth > event.target.clientWidth && event.target !== document.body;
    if (!scrolls) keyOnPage(event);
  }
});

async function follow() {
  const { response, page } = await ask(location.href);
  if (!$("#live", page)) return location.replace(response.url);
  if ($("#live").innerHTML !== $("#live", page).innerHTML) $("#live").replaceWith($("#live", page));
  setTimeout(() => inTurn(follow), POLL_MS);
}

const address = new URL(location.href);
if (address.searchParams.has("token")) {
  address.searchParams.delete("token");
  history.replaceState(null, "", address);
}
localiseTimes(document);
$(`.bar nav a[href="${location.pathname.startsWith("/runs") ? "/runs" : "/"}"]`).setAttribute("aria-current", "true");
if ($("#live")) setTimeout(() => inTurn(follow), POLL_MS);
