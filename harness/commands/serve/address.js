// What outlasts a reload: the texts and the rows that are off. The tab's own storage keeps them out
// of the browser's history. A link has them in its fragment, which a browser never sends.

function storeState(state) {
  if (location.hash) history.replaceState(null, "", location.pathname);
  try {
    sessionStorage.setItem("state", state);
  } catch {
    // The browser forbids storage, so a reload forgets the texts.
  }
}

function storedState() {
  try {
    return new URLSearchParams(location.hash.slice(1) || (sessionStorage.getItem("state") ?? ""));
  } catch {
    return new URLSearchParams();
  }
}

// Resolves to whether the link is on the clipboard.
function copyLink(state) {
  history.replaceState(null, "", `#${state}`);
  return navigator.clipboard.writeText(location.href).then(() => true, () => false);
}
