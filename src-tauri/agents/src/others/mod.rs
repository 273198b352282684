//! Agents without a recipe. The layer covers them; this says what it can't find out by itself.

mod aider;
mod cline;
mod copilot;
mod kimi;
mod pi;

use home::Other;

use crate::offer::Offer;

pub const OFFERS: &[Offer] = &[copilot::OFFER, kimi::OFFER, cline::OFFER];
pub const OTHERS: &[Other] = &[copilot::COPILOT, kimi::KIMI, cline::CLINE, pi::PI, aider::AIDER];
