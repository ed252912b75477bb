package state

// WrapVar is set below a `safesh wrap` that has the watch.
const WrapVar = "SAFESH_WRAP"
