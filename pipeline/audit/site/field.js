// A text field that saves what was typed when it is left. No redraw touches it in between.
class Field {
  constructor(input) {
    Object.assign(this, { input, shown: "" });
    input.onkeydown = ({ key }) => void (key === "Escape" && this.cancel());
    input.onblur = () => void (document.activeElement !== input && this.commit()); // or only the window has lost the focus
  }

  get isTyped() {
    return this.input.value !== this.shown;
  }

  // `save` gets the text. It belongs to this value, so the text goes to the word and trial that it was typed for.
  show(value, save) {
    if (this.isTyped) return;
    const { input } = this;
    if (input.value !== String(value)) {
      const wasSelected = input === document.activeElement && input.selectionEnd - input.selectionStart === input.value.length;
      input.value = value;
      if (wasSelected) input.select();
    }
    Object.assign(this, { shown: input.value, save });
  }

  cancel() {
    this.input.value = this.shown;
  }

  commit() {
    if (!this.isTyped) return;
    this.shown = this.input.value;
    this.save(this.shown);
  }
}

function typedNumber(text) {
  const plain = text.trim().replace("−", "-").replace(",", ".");
  if (!/^[+-]?(\d+\.?\d*|\.\d+)$/.test(plain)) throw new Error(`“${text}” is not a number`);
  return +plain;
}
