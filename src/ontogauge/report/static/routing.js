// Hash routing. The view state is in the URL fragment, as #section?name=value, so that links, Back and reload restore it.

function buildFragment(section, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  return `#${section}${query.size ? "?" : ""}${query}`.replaceAll("%3A", ":");
}

/** Returns the current fragment's parameters and its `section`. */
function getCurrentRoute() {
  const [section, query] = location.hash.slice(1).split("?");
  return { ...Object.fromEntries(new URLSearchParams(query)), section };
}

/** Calls `showRoute` with the current route, and again on each navigation. It returns the element to scroll to, if any. */
function startRouter(showRoute) {
  const handleNavigation = (isNewEntry) => {
    const target = showRoute(getCurrentRoute());
    // On Back and on reload, the browser restores the scroll position itself.
    if (isNewEntry) target?.scrollIntoView();
    history.replaceState("visited", "");
  };
  addEventListener("hashchange", () => handleNavigation(!history.state));
  addEventListener("click", ({ target }) => {
    if (target.closest('a[href^="#"]')?.hash === location.hash) handleNavigation(true);
  });
  handleNavigation(!history.state);
}
