/* Sittings arrive at random. Each is one customer's purchase or one attack, and puts its charges on
 * a heap, from which they leave in time order. */
#include "simulate/charges.h"

#include <math.h>

const char *const hbk_cause_names[] = {"none",        "card_testing", "stolen_card", "fake_account",
                                       "local_proxy", "friendly",     NULL};
const char *const hbk_category_names[] = {"groceries", "food",        "clothing",   "digital",
                                          "travel",    "electronics", "gift_cards", NULL};
const char *const hbk_country_names[] = {"US", "GB", "DE", "FR", "CA", "AU",
                                         "BR", "IN", "JP", "MX", NULL};
const char *const hbk_device_names[] = {"web", "ios", "android", NULL};
const char *const hbk_cvc_names[] = {"pass", "fail", "unchecked", NULL};

enum {
    GROCERIES,
    FOOD,
    CLOTHING,
    DIGITAL,
    TRAVEL,
    ELECTRONICS,
    GIFT_CARDS,
    CATEGORIES
};
enum {
    CVC_PASS,
    CVC_FAIL,
    CVC_UNCHECKED
};
enum {
    COUNTRIES = HBK_COUNT(hbk_country_names) - 1,
    DAY = HBK_SIMULATED_DAY,
    HOUR = 3600,
    OFFICES = 50,
    FEWEST_IN_BURST = 8,
    MOST_IN_BURST = 40,
    MOST_RETRIES = 3
};

static const double usual_amounts[CATEGORIES] = {35, 20, 55, 7, 160, 110, 40};

/* Shares of all sittings, and the charges that an average sitting makes. */
static const double burst_share = 0.0004, theft_share = 0.005, fake_share = 0.005;
static const double charges_a_sitting = 1.014;

static bool chance(hbk_random *random, double probability) {
    return hbk_random_uniform(random) < probability;
}

/* From 0 to `count` - 1, with most of the draws on the first few. */
static uint64_t skewed_below(hbk_random *random, uint64_t count, int power) {
    return (uint64_t)((double)count * pow(hbk_random_uniform(random), power));
}

static double log_normal(hbk_random *random, double median, double spread) {
    return median * exp(spread * hbk_random_normal(random));
}

/* 0 in the first half, and then rising to the world's drift. */
static double drifted(const hbk_world *world, double time) {
    return world->drift * fmin(fmax(4 * (time - HBK_SIMULATION_START) / world->seconds - 2, 0), 1);
}

static double hour_of(double time) {
    return fmod(time, DAY) / HOUR;
}

/* In the range that is reserved and routed nowhere, 240.0.0.0/4. */
static uint32_t any_address(hbk_random *random) {
    return (uint32_t)hbk_random_bits(random) | 0xf0000000U;
}

static void go_abroad(hbk_random *random, hbk_charge *charge) {
    charge->address = any_address(random);
    charge->address_country =
        (charge->card_country + 1 + (int32_t)hbk_random_below(random, COUNTRIES - 1)) % COUNTRIES;
}

static void buy(const hbk_world *world, hbk_random *random, int32_t category, double lavishness,
                hbk_charge *charge) {
    charge->category = category;
    charge->merchant = skewed_below(random, world->merchants, 2) * CATEGORIES + (uint64_t)category;
    charge->amount = log_normal(random, usual_amounts[category] * lavishness, 0.7);
}

static int32_t draw_cvc(hbk_random *random, double failing) {
    const double drawn = hbk_random_uniform(random);
    return drawn < failing ? CVC_FAIL : drawn < failing + 0.1 ? CVC_UNCHECKED : CVC_PASS;
}

/* Sets what stays the same for a customer, and returns how lavishly they spend. */
static double become(const hbk_world *world, uint64_t customer, hbk_charge *charge) {
    hbk_random random = hbk_random_at(&world->people, customer);
    const bool regular = customer < world->customers;
    charge->customer = customer;
    charge->card = 2 * customer;
    charge->card_country = charge->address_country = (int32_t)skewed_below(&random, COUNTRIES, 3);
    charge->address = any_address(&random);
    charge->device = (int32_t)hbk_random_below(&random, HBK_COUNT(hbk_device_names) - 1);
    const double age = hbk_random_uniform(&random);
    charge->account_days = floor(
        regular ? 3 + 1500 * age * age + (charge->time - HBK_SIMULATION_START) / DAY : 2 * age);
    return log_normal(&random, customer < world->customers / 1000 + 1 ? 2.5 : 1, 0.4);
}

static void score(hbk_random *random, hbk_charge *charge) {
    const bool resold = charge->category >= ELECTRONICS, is_new = charge->account_days < 2;
    const bool abroad = charge->address_country != charge->card_country;
    const double size = fmin(fmax(log(charge->amount / 60), 0), 2), hour = hour_of(charge->time);
    const double margin = -6.2 + 3.2 * abroad + 2.2 * is_new + 1.2 * size + 1.5 * resold +
                          1.8 * (is_new && resold) + 1.8 * (charge->cvc == CVC_FAIL) +
                          0.7 * (hour < 6) + 1.5 * (charge->amount < 3) +
                          1.2 * log2(1 + fmin(charge->earlier_cards, 15));
    const bool by_proxy = charge->category == TRAVEL && charge->cvc == CVC_UNCHECKED && size > 1;
    const double noise = hbk_random_normal(random);
    charge->score = round(1e4 / (1 + exp(-margin - noise))) / 1e4;
    charge->candidate = round(1e4 / (1 + exp(-margin - 0.3 * noise - 3.5 * by_proxy))) / 1e4;
}

static bool is_earlier(const hbk_charge *one, const hbk_charge *other) {
    if (one->time != other->time)
        return one->time < other->time;
    return one->number != other->number ? one->number < other->number : one->retry < other->retry;
}

/* Settles the last details of a charge, and puts it on the heap. */
static hbk_status schedule(hbk_world *world, hbk_random *random, hbk_charge charge,
                           hbk_error *error) {
    charge.time = floor(charge.time);
    charge.number = charge.retry ? charge.number : ++world->charge_count;
    charge.amount = fmax(round(100 * charge.amount), 50) / 100;
    charge.disputed_at = NAN;
    if (charge.cause != HBK_HONEST)
        charge.disputed_at =
            charge.time + floor(DAY * fmin(log_normal(random, 14, 0.7), HBK_LATEST_DISPUTE_DAYS));
    score(random, &charge);
    HBK_TRY(HBK_RESERVE(world->arena, world->pending, world->pending_capacity,
                        world->pending_count + 1, error));
    size_t place = world->pending_count++;
    for (; place > 0 && is_earlier(&charge, &world->pending[(place - 1) / 2]);
         place = (place - 1) / 2)
        world->pending[place] = world->pending[(place - 1) / 2];
    world->pending[place] = charge;
    return HBK_OK;
}

static hbk_charge take_earliest(hbk_world *world) {
    hbk_charge *heap = world->pending;
    const hbk_charge earliest = heap[0], last = heap[--world->pending_count];
    size_t place = 0;
    for (size_t child; (child = 2 * place + 1) < world->pending_count; place = child) {
        child += child + 1 < world->pending_count && is_earlier(&heap[child + 1], &heap[child]);
        if (!is_earlier(&heap[child], &last))
            break;
        heap[place] = heap[child];
    }
    heap[place] = last;
    return earliest;
}

/* A customer number that nobody has had. */
static uint64_t newcomer(const hbk_world *world) {
    return world->customers + world->charge_count;
}

/* Some honest customers travel, are new, mistype, or share an office's address. */
static hbk_status shop(hbk_world *world, hbk_random *random, hbk_charge charge, hbk_error *error) {
    const double drift = drifted(world, charge.time);
    const uint64_t customer =
        chance(random, 0.04) ? newcomer(world) : skewed_below(random, world->customers, 3);
    const double lavishness = become(world, customer, &charge) * (1 + 0.5 * drift);
    buy(world, random, (int32_t)skewed_below(random, CATEGORIES, 2), lavishness, &charge);
    charge.card += chance(random, 0.15);
    charge.cvc = draw_cvc(random, 0.015);
    const double place = hbk_random_uniform(random);
    if (place < 0.025)
        go_abroad(random, &charge);
    else if (place < 0.1)
        charge.address = 0xf0000001U + 256 * ((uint32_t)charge.card_country * OFFICES +
                                              (uint32_t)(customer % OFFICES));
    else if (place < 0.3)
        charge.address = any_address(random);
    charge.cause = chance(random, 0.002) ? HBK_FRIENDLY : HBK_HONEST;
    return schedule(world, random, charge, error);
}

static hbk_status test_cards(hbk_world *world, hbk_random *random, hbk_charge first,
                             hbk_error *error) {
    become(world, newcomer(world), &first);
    buy(world, random, DIGITAL, 1, &first);
    first.cause = HBK_CARD_TESTING;
    const uint64_t count =
        FEWEST_IN_BURST + hbk_random_below(random, MOST_IN_BURST - FEWEST_IN_BURST + 1);
    for (hbk_charge charge = first; charge.earlier_cards < count; charge.earlier_cards++) {
        charge.draw = world->charge_count + 1;
        charge.card = 2 * newcomer(world);
        charge.card_country = (int32_t)skewed_below(random, COUNTRIES, 3);
        charge.amount = log_normal(random, 1.5, 0.5);
        charge.cvc = draw_cvc(random, 0.4);
        HBK_TRY(schedule(world, random, charge, error));
        charge.time += 2 + 60 * hbk_random_uniform(random);
    }
    return HBK_OK;
}

static hbk_status use_stolen_card(hbk_world *world, hbk_random *random, hbk_charge charge,
                                  hbk_error *error) {
    become(world, hbk_random_below(random, world->customers), &charge);
    go_abroad(random, &charge);
    const bool proxy = chance(random, drifted(world, charge.time));
    charge.cause = proxy ? HBK_LOCAL_PROXY : HBK_STOLEN_CARD;
    charge.address_country = proxy ? charge.card_country : charge.address_country;
    for (uint64_t left = 1 + hbk_random_below(random, 3); left > 0; left--) {
        const int32_t category = proxy                 ? TRAVEL
                                 : chance(random, 0.2) ? CLOTHING
                                                       : ELECTRONICS + chance(random, 0.3);
        buy(world, random, category, 3, &charge);
        charge.cvc = proxy ? CVC_UNCHECKED : draw_cvc(random, 0.15);
        HBK_TRY(schedule(world, random, charge, error));
        charge.time += 60 + HOUR * hbk_random_uniform(random);
    }
    return HBK_OK;
}

static hbk_status use_fake_account(hbk_world *world, hbk_random *random, hbk_charge charge,
                                   hbk_error *error) {
    become(world, newcomer(world), &charge);
    buy(world, random, ELECTRONICS + chance(random, 0.7), 4, &charge);
    charge.cvc = draw_cvc(random, 0.05);
    charge.cause = HBK_FAKE_ACCOUNT;
    return schedule(world, random, charge, error);
}

/* Attacks come at any hour, and honest customers mostly by day: twice as many are offered as are
 * due, and the hour thins them. */
static hbk_status add_sitting(hbk_world *world, hbk_error *error) {
    const hbk_charge charge = {world->next_sitting, .draw = world->charge_count + 1};
    const double attacks = burst_share + theft_share + fake_share;
    const double awake = 1 - 0.8 * cos(2 * M_PI * (hour_of(charge.time) - 3) / 24);
    const double kind = 2 * hbk_random_uniform(&world->arrivals);
    world->next_sitting += world->mean_gap / 2 * hbk_random_exponential(&world->arrivals);
    hbk_random random = hbk_random_at(&world->sittings, world->charge_count);
    if (kind < burst_share)
        return test_cards(world, &random, charge, error);
    if (kind < burst_share + theft_share)
        return use_stolen_card(world, &random, charge, error);
    if (kind < attacks)
        return use_fake_account(world, &random, charge, error);
    return kind < attacks + (1 - attacks) * awake ? shop(world, &random, charge, error) : HBK_OK;
}

hbk_world hbk_world_start(uint64_t seed, double charges, double days, double drift,
                          hbk_arena *arena) {
    return (hbk_world){arena,
                       days * DAY,
                       drift,
                       days * DAY * charges_a_sitting / charges,
                       .customers = (uint64_t)(charges / 5) + 10,
                       .merchants = (uint64_t)(sqrt(charges) / 10) + 2,
                       .arrivals = hbk_random_stream(seed, "arrivals", 0),
                       .sittings = hbk_random_stream(seed, "sittings", 0),
                       .people = hbk_random_stream(seed, "people", 0),
                       .retries = hbk_random_stream(seed, "retries", 0),
                       .next_sitting = HBK_SIMULATION_START};
}

hbk_status hbk_world_next(hbk_world *world, hbk_charge *charge, hbk_error *error) {
    while (world->pending_count == 0 || world->pending[0].time >= floor(world->next_sitting))
        HBK_TRY(add_sitting(world, error));
    *charge = take_earliest(world);
    return HBK_OK;
}

hbk_status hbk_world_block(hbk_world *world, const hbk_charge *charge, hbk_error *error) {
    hbk_random random =
        hbk_random_at(&world->retries, charge->number * MOST_RETRIES + charge->retry);
    const bool thief = charge->cause != HBK_HONEST && charge->cause != HBK_FRIENDLY;
    if (charge->retry == MOST_RETRIES || charge->cause == HBK_CARD_TESTING ||
        !chance(&random, thief ? 0.7 : 0.3))
        return HBK_OK;
    hbk_charge again = *charge;
    again.retry++;
    again.time += 10 + 300 * hbk_random_uniform(&random);
    again.amount *= thief ? 0.6 : 1;
    return schedule(world, &random, again, error);
}
