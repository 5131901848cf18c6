// A worker draws each picture when it is first asked for; until then its address answers 202.

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

// The final answer, or nothing if `element` has left the page meanwhile.
async function drawn(url, element) {
  for (let ms = 60; element.isConnected; ms = Math.min(ms * 1.25, 3000)) {
    const answer = await fetch(url).catch(() => null);
    const body = await answer?.blob().catch(() => null); // read to its end, or the browser does not keep it
    if (body && answer.status !== 202) return { status: answer.status, body };
    await pause(ms);
  }
}

async function fillIn(image) {
  const frame = image.parentElement;
  if (frame.dataset.asked) return;
  frame.dataset.asked = "yes";
  frame.ariaBusy = "true";
  const answer = await drawn(image.src, image);
  if (answer?.body.type === "image/png") {
    image.src = image.src;
    await image.decode().catch(() => {});
  } else if (answer) {
    frame.textContent = answer.status === 409 ? await answer.body.text() : "This picture is not available now.";
    frame.classList.add("missing");
  }
  frame.ariaBusy = "false";
}

// Neighbouring cases come one at a time, after the present one, so that they never delay it.
async function start() {
  const images = [...document.querySelectorAll(".drawn img")];
  const neighbours = document.querySelectorAll("[data-ahead]");
  for (const image of images) {
    if (image.complete && !image.naturalWidth) fillIn(image);
    else image.addEventListener("error", () => fillIn(image));
  }
  while (neighbours.length && images.some((image) => image.isConnected && !image.naturalWidth)) await pause(50);
  for (const neighbour of neighbours) await drawn(neighbour.dataset.ahead, neighbour);
}

start();
document.addEventListener("htmx:afterSwap", ({ target }) => target.querySelector(".drawn") && start());
