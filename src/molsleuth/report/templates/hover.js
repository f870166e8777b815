// Pointing at an atom, a peak or a table row lights the others that share one of its keys.
function light({ target }) {
  for (const lit of document.querySelectorAll(".lit")) lit.classList.remove("lit");
  const source = target.closest("[data-keys]");
  const keys = source?.dataset.keys.split(" ") ?? [];
  for (const other of source?.closest(".candidate").querySelectorAll("[data-keys]") ?? []) {
    if (other.dataset.keys.split(" ").some((key) => keys.includes(key))) other.classList.add("lit");
  }
}
document.addEventListener("pointerover", light);
document.addEventListener("focusin", light);

// A card opens its candidate.
document.addEventListener("click", ({ target }) => {
  const card = target.closest("a.card[href]");
  if (card) document.querySelector(card.getAttribute("href")).open = true;
});
