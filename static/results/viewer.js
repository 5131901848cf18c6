// The arrow keys step through the cases.

const LINKS = { ArrowLeft: "previous", ArrowRight: "next" };

document.addEventListener("keydown", (event) => {
  const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  if (modified || !(event.key in LINKS) || event.target.matches("input, .table")) return;
  event.preventDefault();
  document.getElementById(LINKS[event.key])?.click();
});
