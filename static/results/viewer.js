// The arrow keys step through the cases.

const LINKS = { ArrowLeft: "previous", ArrowRight: "next" };

document.addEventListener("keydown", (event) => {
  const modified = event.altKey || event.ctrlKey || event.metaKey || event.shiftKey;
  if (modified || !(event.key in LINKS) || event.target.matches("input, .table")) return;
  event.preventDefault();
  document.getElementById(LINKS[event.key])?.click();
});

// A frame keeps the last picture's shape until the next has come, so that the page stays still.
function keepShape() {
  const image = document.querySelector(".case img");
  if (!image?.naturalWidth) return;
  document.body.style.setProperty("--case-shape", image.naturalWidth / image.naturalHeight);
}

keepShape();
document.addEventListener("load", keepShape, true);
