// Keeps the page still under the hand, so that a click lands on what the user saw.
const REPEATABLE = "#undo, #redo, #previous, #next";
const DOUBLE_CLICK = { ms: 400, pixels: 4 };
// `gesture` counts the presses of a button or a key.
const hand = { isDown: false, gesture: 0, waiting: new Set(), lastClick: null, isSecondPress: false };

// A redraw between a press and its release would move or replace what was pressed, so it waits for the click.
function whenStill(draw) {
  if (hand.isDown) hand.waiting.add(draw);
  else draw();
}

function release() {
  const draws = [...hand.waiting];
  hand.isDown = false;
  hand.waiting.clear();
  for (const draw of draws) draw();
}

function press({ target, button }) {
  hand.isDown = button === 0 && !target.closest("select"); // a menu takes the release for itself
}

addEventListener("pointerdown", (event) => {
  release();
  hand.gesture++;
  const last = hand.lastClick;
  // Not every browser counts two presses as a double-click for every kind of pointer.
  hand.isSecondPress = Boolean(last) && event.timeStamp - last.timeStamp < DOUBLE_CLICK.ms
    && Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) < DOUBLE_CLICK.pixels;
  press(event);
}, true);
addEventListener("mousedown", press, true); // after a touch, this is when the focus moves
addEventListener("keydown", (event) => {
  if (!["Shift", "Control", "Meta", "Alt"].includes(event.key)) release();
  hand.gesture++;
  Object.assign(hand, { lastClick: null, isSecondPress: false });
}, true);
addEventListener("click", release);
// Not every press ends in a click that comes this far.
for (const name of ["pointerup", "mouseup", "pointercancel"]) {
  addEventListener(name, () => {
    const { gesture } = hand;
    setTimeout(() => gesture === hand.gesture && release());
  }, true);
}
addEventListener("blur", release);

// A double-click means what one click does. Its second half would act on whatever the first has put there.
addEventListener("click", (event) => {
  const { target, detail, timeStamp, clientX, clientY } = event;
  const isRepeat = target === hand.lastClick?.target && target.matches(REPEATABLE);
  hand.lastClick = { target, timeStamp, clientX, clientY };
  if ((detail < 2 && !hand.isSecondPress) || isRepeat || !target.closest("#trial")) return;
  event.preventDefault();
  event.stopPropagation();
}, true);
