const form = /** @type {HTMLFormElement} */ (document.querySelector("form"));
const total = /** @type {HTMLElement} */ (document.querySelector("#total"));
/** @type {number[]} */
const prices = [];

function showTotal() {
  const sum = prices.reduce((sum, price) => sum + price, Number(form.delivery.value));
  total.textContent = `${prices.length} item${prices.length === 1 ? "" : "s"}, total ${sum.toFixed(2)} EUR`;
  form.pay.disabled = prices.length === 0;
}

for (const button of document.querySelectorAll("td button")) {
  button.addEventListener("click", () => {
    prices.push(Number(button.getAttribute("value")));
    showTotal();
  });
}

form.delivery.addEventListener("change", showTotal);
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  const response = await fetch("/order", { method: "POST", body: form.email.value });
  form.replaceWith(await response.text());
});

document.querySelector("dialog")?.showModal();

export {};
