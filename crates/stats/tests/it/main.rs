mod bounds;
mod reference;
mod simulated;
mod simulation;
