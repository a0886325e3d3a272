// `gazecap audit --edit` serves this file with the value true.
gazecap.editable = false;
