// The drop zone: sends a file by tus, and resumes after a lost connection or a reload.

const CHUNK = 16 * 2 ** 20;
const MOST_CHUNKS = 8000; // an S3 store joins up to 10,000 by itself
const STALL_MS = 30_000;
const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
const size = (bytes) =>
  bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KB`
  : bytes < 2 ** 30 ? `${(bytes / 2 ** 20).toFixed(1)} MB`
  : `${(bytes / 2 ** 30).toFixed(2)} GB`;

class Refused extends Error {}

class Dropzone {
  constructor(zone) {
    this.zone = zone;
    this.form = zone.closest("form");
    this.field = zone.querySelector("[type=hidden]");
    this.picker = zone.querySelector("[type=file]");
    this.bar = zone.querySelector("progress");
    this.status = zone.querySelector(".dropzone-status");
    this.key = `upload:${location.pathname}:${this.field.name}`;

    // The file input covers the zone, so the browser itself handles a drop.
    this.picker.addEventListener("change", () => this.picker.files[0] && this.choose(this.picker.files[0]));
    for (const type of ["dragenter", "dragleave", "drop"])
      zone.addEventListener(type, () => zone.classList.toggle("over", type === "dragenter"));
    this.form.addEventListener("submit", (event) => {
      if (!this.run) return;
      event.preventDefault();
      this.sendForm = () => this.form.requestSubmit(event.submitter);
    });
    addEventListener("beforeunload", (event) => this.run && event.preventDefault());
    if (this.saved) this.say(`“${this.saved.name}” was interrupted. Choose it again to go on where it stopped.`);
  }

  get saved() {
    return JSON.parse(localStorage.getItem(this.key));
  }

  say(text, failed = false) {
    this.status.textContent = text;
    this.zone.classList.toggle("failed", failed);
  }

  async choose(file) {
    this.run?.abort();
    const run = (this.run = new AbortController());
    this.field.value = "";
    this.bar.hidden = false;
    try {
      const url = await this.upload(file, run.signal);
      this.field.value = url.split("/").pop();
      this.say(`“${file.name}” (${size(file.size)}) is uploaded.`);
      // The form may yet be lost on its way, so it is the next page that forgets the upload: see site.js.
      localStorage.setItem(this.key, JSON.stringify({ ...this.saved, done: true }));
    } catch (error) {
      if (run.signal.aborted) return;
      this.say(error.message, true);
      this.bar.hidden = true;
      this.picker.value = "";
      localStorage.removeItem(this.key);
    }
    this.run = null;
    if (this.field.value && this.sendForm) this.sendForm();
    else if (this.field.value && "sendWhenDone" in this.zone.dataset) this.form.requestSubmit();
    this.sendForm = null;
  }

  async upload(file, signal) {
    const print = [file.name, file.size, file.lastModified].join("/");
    let url = this.saved?.print === print ? this.saved.url : null;
    for (let failures = 0; ; failures++) {
      try {
        let head = url && (await this.request("HEAD", url, signal));
        if (!head || head.status === 404) {
          url = await this.create(file, signal);
          localStorage.setItem(this.key, JSON.stringify({ print, url, name: file.name }));
          head = null;
        }
        let offset = Number(head?.getResponseHeader("Upload-Offset") ?? 0);
        while (offset < file.size) {
          offset = await this.append(url, file, offset, signal);
          failures = 0;
        }
        this.bar.value = 1;
        while ((await this.request("HEAD", url, signal)).getResponseHeader("Retry-After")) {
          this.say("All of it has arrived. Putting the file together…");
          await pause(2000);
        }
        return url;
      } catch (error) {
        if (error instanceof Refused || signal.aborted) throw error;
        await file.slice(0, 1).arrayBuffer().catch(() => {
          throw new Refused("The file was changed or moved, or is a folder. Choose it again; zip a folder first.");
        });
        this.say("The connection was lost. Trying again…");
        await pause(Math.min(500 * 2 ** failures, 5000));
      }
    }
  }

  async create(file, signal) {
    const name = btoa(String.fromCharCode(...new TextEncoder().encode(file.name)));
    const headers = { "Upload-Length": file.size, "Upload-Metadata": `filename ${name}` };
    const created = await this.request("POST", this.zone.dataset.upload, signal, headers);
    return new URL(created.getResponseHeader("Location")).pathname;
  }

  async append(url, file, offset, signal) {
    const headers = { "Upload-Offset": offset, "Content-Type": "application/offset+octet-stream" };
    const length = Math.max(CHUNK, Math.ceil(file.size / MOST_CHUNKS));
    const sent = await this.request("PATCH", url, signal, headers, file.slice(offset, offset + length), (bytes) => {
      this.bar.value = (offset + bytes) / file.size;
      this.say(`Uploading “${file.name}”: ${size(offset + bytes)} of ${size(file.size)}`);
    });
    if (sent.status !== 204) throw new Error("out of step");
    return Number(sent.getResponseHeader("Upload-Offset"));
  }

  // XMLHttpRequest, because fetch does not report an upload's progress.
  request(method, url, signal, headers = {}, body = null, onProgress = () => {}) {
    signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const xhr = new XMLHttpRequest();
      const abort = () => xhr.abort();
      let watchdog = setTimeout(abort, STALL_MS);
      signal.addEventListener("abort", abort);
      xhr.upload.onprogress = (event) => {
        clearTimeout(watchdog);
        watchdog = setTimeout(abort, STALL_MS);
        onProgress(event.loaded);
      };
      xhr.onloadend = () => {
        clearTimeout(watchdog);
        signal.removeEventListener("abort", abort);
        if (xhr.status === 0 || xhr.status >= 500 || [408, 429].includes(xhr.status)) reject(new Error("lost"));
        else if (xhr.status < 400 || (method !== "POST" && [404, 409].includes(xhr.status))) resolve(xhr);
        else reject(new Refused(xhr.response?.detail ?? "The upload was refused. Reload the page and sign in."));
      };
      xhr.open(method, url);
      xhr.responseType = "json";
      headers = { ...headers, "Tus-Resumable": "1.0.0", "X-CSRFToken": this.form.csrfmiddlewaretoken.value };
      for (const [name, value] of Object.entries(headers)) xhr.setRequestHeader(name, value);
      xhr.send(body);
    });
  }
}

for (const zone of document.querySelectorAll("[data-upload]")) new Dropzone(zone);
