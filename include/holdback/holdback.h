/* Holdback: train, score, explain and evaluate models whose actions hide their outcomes.
 *
 * The library never prints, exits or aborts, holds no mutable global state and does not depend on
 * the locale. Every function that frees something accepts NULL. */
#ifndef HOLDBACK_HOLDBACK_H
#define HOLDBACK_HOLDBACK_H

#include <holdback/black_box.h>
#include <holdback/blueprint.h>
#include <holdback/bootstrap.h>
#include <holdback/context.h>
#include <holdback/decider.h>
#include <holdback/model.h>
#include <holdback/operation.h>
#include <holdback/result.h>
#include <holdback/score.h>
#include <holdback/status.h>

#endif
