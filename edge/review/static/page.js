// A picture that fails is asked for again, less and less often. The listener is in place before any picture is.

const FIRST_RETRY_MS = 1000;
const LONGEST_RETRY_MS = 30000;
const waits = new WeakMap();

document.addEventListener(
  "error",
  ({ target }) => {
    if (!target.matches?.("img.core")) return;
    const wait = waits.get(target) ?? FIRST_RETRY_MS;
    waits.set(target, Math.min(2 * wait, LONGEST_RETRY_MS));
    setTimeout(() => target.isConnected && target.setAttribute("src", target.getAttribute("src")), wait);
  },
  true, // an image's error does not bubble
);

// The page's security policy forbids an onclick in the HTML.
document.addEventListener("click", ({ target }) => target.closest("[data-print]") && print());
