// Starts the page, and shows what the address names: #CASE or #CASE/TAB, and else the overview.
import { showCase } from "./case.js";
import { keys } from "./dom.js";
import { prepareOverview } from "./overview.js";

document.documentElement.classList.add("scripted");

function prepareTheme() {
  const toggle = document.getElementById("theme");
  let dark = matchMedia("(prefers-color-scheme: dark)").matches;
  const label = () => {
    toggle.textContent = dark ? "Light" : "Dark";
  };
  toggle.addEventListener("click", () => {
    dark = !dark;
    document.documentElement.style.colorScheme = dark ? "dark" : "light";
    label();
  });
  label();
}

function prepareRoutes() {
  const overview = document.getElementById("overview");
  const cases = [...document.querySelectorAll(".case")];
  let current;
  const departure = { top: 0 };
  overview?.addEventListener("click", (event) => {
    departure.link = event.target.closest("a");
  });
  // The browser would restore a position before the view that it belongs to is shown.
  history.scrollRestoration = "manual";
  const route = () => {
    const [anchor, tab] = location.hash.slice(1).split("/");
    const wanted = cases.find((each) => each.id === anchor) ?? (overview ? undefined : cases[0]);
    const moved = wanted !== current;
    if (moved && !current) departure.top = scrollY;
    current?.classList.remove("shown");
    current = wanted;
    if (overview) overview.hidden = Boolean(wanted);
    if (wanted) showCase(wanted, tab, cases);
    if (!moved) return;
    (wanted ?? departure.link)?.focus({ preventScroll: true });
    scrollTo(0, wanted ? 0 : departure.top);
  };
  addEventListener("hashchange", route);
  route();
}

function prepareShortcuts() {
  const follow = (relation) => () => document.querySelector(`.shown [rel=${relation}]`)?.click();
  const shortcuts = keys({
    "/": () => [...document.querySelectorAll("input")].find((box) => box.offsetParent)?.focus(),
    "[": follow("prev"),
    "]": follow("next"),
    Escape: follow("index"),
  });
  document.addEventListener("keydown", (event) => {
    if (!event.target.matches("input, select")) shortcuts(event);
  });
}

document.addEventListener("DOMContentLoaded", () => {
  prepareTheme();
  if (document.getElementById("overview")) prepareOverview();
  prepareRoutes();
  prepareShortcuts();
  document.documentElement.classList.add("ready");
});
