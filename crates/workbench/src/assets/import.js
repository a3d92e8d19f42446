// Turns the chosen files into ordinary fields, so that the form is sent like any other.

{
  // The server takes 64 MB, and base64 adds a third.
  const MOST_BYTES = 45 << 20;
  const SKIPPED = /(^|\/)(\.git|\.skilltrial|\.venv|node_modules)\//;
  const form = document.getElementById("upload");
  const uploads = form.querySelector(".uploads");
  const feedback = form.querySelector(".feedback");
  const button = form.querySelector("button");
  const field = (name, value) =>
    Object.assign(document.createElement("input"), { type: "hidden", name, value });
  const pathOf = (file) => file.webkitRelativePath || file.name;

  const encode = (file) =>
    new Promise((resolve, reject) => {
      const reader = new FileReader();
      reader.onload = () => {
        const base64 = reader.result.split(",")[1] ?? "";
        resolve(base64.replaceAll("+", "-").replaceAll("/", "_"));
      };
      reader.onerror = () => reject(reader.error);
      reader.readAsDataURL(file);
    });

  form.addEventListener("change", async ({ target }) => {
    if (target.type !== "file") return;
    for (const other of form.querySelectorAll("[type=file]")) {
      if (other !== target) other.value = "";
    }
    const files = [...target.files].filter((file) => !SKIPPED.test(pathOf(file)));
    uploads.replaceChildren();
    feedback.textContent = "";
    if (files.reduce((sum, file) => sum + file.size, 0) > MOST_BYTES) {
      feedback.textContent = "That is more than 45 MB. Use skilltrial import in a terminal.";
      return;
    }
    button.disabled = true;
    try {
      for (const file of files) {
        uploads.append(field("file", pathOf(file)), field("content", await encode(file)));
      }
    } catch (error) {
      uploads.replaceChildren();
      feedback.textContent = error.message;
    }
    button.disabled = false;
  });
}
