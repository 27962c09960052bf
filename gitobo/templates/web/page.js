// Keeps the page current. It fetches its own address again and changes only what differs, so that
// focus, scroll position, open details and half-typed text all stay. All HTML comes from the server.
const byId = (id) => document.getElementById(id);
const parse = (html) => new DOMParser().parseFromString(html, "text/html");
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
// These belong to the reader, or to this script.
const OWN_ATTRIBUTES = ["open", "style", "data-busy", "data-changed"];
const PAUSE_MS = 150;
const SAID_MS = 6000;

const isTyped = (node) => all("textarea", node).some((field) => field.value);
// What is open stays on the page when it leaves the list, unless it is meant to go once it is answered.
const HELD_OPEN = "details[open]:not([data-leaves])";
const isInUse = (node) => node.id && (node.matches(HELD_OPEN) || node.querySelector(HELD_OPEN) || isTyped(node));

function morphAttributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (OWN_ATTRIBUTES.includes(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

// Text may change just before a click. The form then keeps the old digest, which the server refuses,
// until the reader says that they have seen the new text.
function morphDigest(old, fresh) {
  if (old.closest("details:not([open])")) old.value = fresh.value;
  old.dataset.latest = fresh.value;
  old.form.toggleAttribute("data-changed", old.value !== fresh.value);
}

function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else if (old.matches("input[name=digest]")) {
    morphDigest(old, fresh);
  } else if (!old.hasAttribute("data-own")) {
    morphAttributes(old, fresh);
    morphChildren(old, fresh);
  }
}

// Children are paired by id, and failing that by kind and order.
function morphChildren(parent, freshParent) {
  const kind = (node) => `${node.nodeName} ${node.id || (node.name ?? "")} ${node.hasAttribute?.("data-own")}`;
  const spare = new Map();
  for (const node of parent.childNodes) spare.set(kind(node), [...(spare.get(kind(node)) ?? []), node]);
  const pairs = [...freshParent.childNodes].map((fresh) => [spare.get(kind(fresh))?.shift(), fresh]);
  const kept = new Set();
  for (const node of [...spare.values()].flat()) {
    if (isInUse(node)) kept.add(node);
    else node.remove();
  }
  for (const node of kept) node.toggleAttribute("data-gone", true);
  let next = parent.firstChild;
  for (const [old, fresh] of pairs) {
    while (kept.has(next)) next = next.nextSibling;
    if (old && old === next) next = next.nextSibling;
    else parent.insertBefore(old ?? fresh, next);
    if (old) morph(old, fresh);
  }
}

// What the reader is working with, best first. Without any, an unscrolled page lets new entries come into view.
function anchors() {
  const inView = (node) => node.getBoundingClientRect().bottom > 0 && node.getBoundingClientRect().top < innerHeight;
  const inUse = [document.activeElement.closest("#view *"), ...all("#view details[open]")];
  const others = scrollY > 0 ? all("#list > *, .ticket") : [];
  return [...inUse, ...others].filter((node) => node && inView(node)).map((node) => [node, node.getBoundingClientRect().top]);
}

// Scrolls so that the node is where it was. Padding and height make up for what the page has lost.
function keepInPlace(node, top) {
  const wanted = scrollY + node.getBoundingClientRect().top - top;
  if (wanted < -1) byId("list")?.style.setProperty("margin-top", `calc(.9rem + ${-wanted}px)`);
  document.body.style.minHeight = wanted > 0 ? `${wanted + innerHeight}px` : "";
  scrollTo(scrollX, Math.max(wanted, 0));
}

// Where the focus goes if its element does not survive an update: to what follows it, or else to what held it.
function focusFallbacks() {
  const places = [];
  for (let node = document.activeElement.closest("#view *"); node && node.id !== "view"; node = node.parentElement) {
    if (node.matches("details, li")) places.push(node, node.nextElementSibling, node.previousElementSibling);
  }
  return places.filter(Boolean).map((node) => node.querySelector("summary, a"));
}

function update(fresh) {
  const focused = document.activeElement;
  const [places, fallbacks] = [anchors(), focusFallbacks()];
  document.title = fresh.title;
  byId("list")?.style.removeProperty("margin-top");
  for (const part of all("[data-live]")) morph(part, fresh.getElementById(part.id));
  if (document.activeElement !== focused) {
    const next = [focused, byId(focused.id), ...fallbacks, byId("view")].find((node) => node?.isConnected);
    next.focus({ preventScroll: true });
  }
  const place = places.find(([node]) => node.isConnected);
  if (place) keepInPlace(...place);
}

function showConnection(isLive) {
  byId("connection").textContent = isLive ? "live" : "offline";
  byId("connection").className = `badge ${isLive ? "good" : "bad"}`;
  byId("lost").hidden = isLive;
}

// One fetch at a time, however many changes there are.
let isWanted = false;
let isFetching = false;
async function refresh() {
  isWanted = true;
  if (isFetching) return;
  isFetching = true;
  while (isWanted) {
    isWanted = false;
    const address = new URL(location.href);
    const open = all("details[open][data-item], details[data-item]:focus-within");
    const typed = all("details[data-item]").filter(isTyped);
    address.searchParams.set("items", [...open, ...typed].map((node) => node.dataset.item).join(","));
    const html = await fetch(address).then((response) => response.text()).catch(() => "");
    const fresh = parse(html);
    showConnection(fresh.getElementById("view") !== null);
    if (fresh.getElementById("view")) update(fresh);
    await new Promise((resume) => setTimeout(resume, PAUSE_MS));
  }
  isFetching = false;
}

// A browser allows six connections to a server, so a tab that is out of sight gives its own up.
let events;
function listen() {
  events?.close();
  if (document.hidden) return;
  events = new EventSource(byId("connection").dataset.events);
  events.onmessage = refresh;
  events.onerror = () => showConnection(false);
}

function refusal(text) {
  const node = Object.assign(document.createElement("p"), { className: "banner bad" });
  node.textContent = text;
  return node;
}

async function send(form, button) {
  const outcome = form.querySelector(".outcome");
  const body = new URLSearchParams([...new FormData(form), [button.name, button.value]]);
  form.toggleAttribute("data-busy", true);
  outcome.replaceChildren();
  try {
    const response = await fetch(form.action, { method: "POST", body });
    const text = await response.text();
    const isPage = response.headers.get("content-type").startsWith("text/html");
    const message = isPage ? parse(text).getElementById("message") : refusal(text);
    message.removeAttribute("id");
    if (response.ok) {
      form.reset();
      const fold = button.value !== "comment" && form.closest("[data-leaves]");
      if (fold) Object.assign(fold, { open: false }).querySelector("summary").focus({ preventScroll: true });
      byId("said").replaceChildren(message);
      setTimeout(() => message.remove(), SAID_MS);
    } else {
      outcome.replaceChildren(message);
    }
  } catch {
    outcome.replaceChildren(refusal("The server did not answer, so this may not have been recorded."));
  }
  form.toggleAttribute("data-busy", false);
  refresh();
}

addEventListener("submit", (event) => {
  if (event.target.method !== "post") return;
  event.preventDefault();
  if (event.submitter && !event.target.hasAttribute("data-busy")) send(event.target, event.submitter);
});
// The second click of a double click could come after the first was recorded, and could hit another button.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.form?.method === "post" && event.target.matches("button")) event.preventDefault();
});
addEventListener("click", ({ target }) => {
  if (target.name !== "reread") return;
  const { form } = target;
  form.elements.digest.value = form.elements.digest.dataset.latest;
  form.toggleAttribute("data-changed", false);
  form.querySelector(".outcome").replaceChildren();
  form.elements.note.focus();
});
addEventListener("keydown", (event) => {
  const field = document.querySelector("input[type=search]");
  if (event.key !== "/" || !field || event.target.matches("input, textarea")) return;
  event.preventDefault();
  field.focus();
});
// Leaving the page ends the stream with an error, which is no news.
addEventListener("pagehide", () => events?.close());
addEventListener("pageshow", (event) => event.persisted && listen());
document.addEventListener("visibilitychange", listen);
listen();
