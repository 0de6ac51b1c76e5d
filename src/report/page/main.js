const details = detailsDialog();
document
  .querySelector("main")
  .replaceWith(
    element(
      "main",
      {},
      pageHeader(),
      answerSection(),
      timelineSection(),
      testSection(),
      stepSection(),
      compileSection(),
      details,
    ),
  );

details.followAddress();
addEventListener("hashchange", details.followAddress);
addEventListener("keydown", (event) => {
  if (event.key !== "/" || details.open || event.target.matches("input")) return;
  event.preventDefault();
  document.querySelector("input")?.focus();
});
