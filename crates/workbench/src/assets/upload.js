
// Turns chosen files into ordinary fields, so that they are sent like any form.

// The server takes 64 MB, and base64 adds a third.
const MOST_UPLOAD_BYTES = 45 << 20;
const NOT_UPLOADED = /(^|\/)(\.git|\.skilltrial|\.venv|node_modules)\//;

const pathOf = (file) => file.webkitRelativePath || file.name;

function encodeFile(file) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => {
      const base64 = reader.result.split(",")[1] ?? "";
      resolve(base64.replaceAll("+", "-").replaceAll("/", "_"));
    };
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(file);
  });
}

/** The fields `file` and `content` for each file that is chosen in `input`. */
async function fieldsOfFiles(input) {
  const files = [...input.files].filter((file) => !NOT_UPLOADED.test(pathOf(file)));
  if (files.reduce((sum, file) => sum + file.size, 0) > MOST_UPLOAD_BYTES) {
    throw new Error("That is more than 45 MB. Copy it into the project instead.");
  }
  const fields = [];
  for (const file of files) fields.push(["file", pathOf(file)], ["content", await encodeFile(file)]);
  return fields;
}

/** An import is sent when its button is pressed, so its files wait in hidden fields. */
async function prepareImport(input) {
  const { form } = input;
  for (const other of $$("[type=file]", form)) {
    if (other !== input) other.value = "";
  }
  const hidden = ([name, value]) =>
    Object.assign(document.createElement("input"), { type: "hidden", name, value });
  $(".uploads", form).replaceChildren();
  $(".uploads", form).append(...(await fieldsOfFiles(input)).map(hidden));
}

/** A task's input files are saved at once, and their paths are added to its list. */
async function uploadInputs(input) {
  const { form } = input;
  const fields = [["path", form.elements.path.value], ...(await fieldsOfFiles(input))];
  const answer = await fetchPage("/upload", { method: "POST", body: new URLSearchParams(fields) });
  input.value = "";
  if (!answer.response.ok) return showNotice(form, answer);
  const list = form.elements.files;
  const paths = new Set(`${list.value}\n${answer.text}`.split("\n").filter((path) => path.trim()));
  list.value = [...paths].join("\n");
  list.dispatchEvent(new Event("input", { bubbles: true }));
}

document.addEventListener("change", async ({ target }) => {
  if (target.type !== "file") return;
  const button = $("button", target.form);
  const feedback = $(".feedback", target.form);
  feedback.textContent = "";
  button.disabled = true;
  try {
    await (target.form.id === "upload" ? prepareImport(target) : uploadInputs(target));
  } catch (error) {
    feedback.textContent = error.message;
  }
  button.disabled = false;
});
