# Writes the series of the forecast study into a folder, with what ets and auto.arima forecast at each origin.
# Usage: Rscript forecast.R FOLDER. A series whose file is there already is skipped.
suppressMessages(library(forecast))
folder <- commandArgs(TRUE)[1]

from <- function(package, name, column = NULL, last = Inf, set = name) {
  found <- new.env()
  data(list = set, package = package, envir = found)
  x <- if (is.null(column)) found[[name]] else found[[name]][, column]
  tail(na.contiguous(x), last)
}
fma <- function(name, ...) from("fma", name, ...)
smooth <- function(name, ...) from("expsmooth", name, ...)
columns <- function(name, which) setNames(lapply(which, smooth, name = name), paste0(name, which))
plain <- function(x) ts(as.numeric(x))

# Related series are in the same half.
series <- list(
  first = list(
    yearly = list(
      Nile = Nile, lynx = lynx, airmiles = airmiles, nhtemp = nhtemp, WWWusage = WWWusage, lh = lh,
      chickens = from("lmtest", "ChickEgg", "chicken"), eggs = from("lmtest", "ChickEgg", "egg"),
      gnp = from("tseries", "gnp.real", set = "NelPlo"), prices = from("tseries", "cpi", set = "NelPlo"),
      unemployment = from("tseries", "unemp", set = "NelPlo"), velocity = from("tseries", "vel", set = "NelPlo"),
      camp = from("tseries", "camp", last = 400), coal = fma("bicoal"), copper = fma("copper"), sheep = fma("sheep"),
      strikes = fma("strikes"), telephone = fma("telephone"), freight = smooth("freight")),
    quarterly = list(
      bricks = fma("bricksq"), qsales = fma("qsales"), cpimel = fma("cpimel"), usgdp = smooth("usgdp"),
      UKgas = UKgas, austres = austres, presidents = na.interp(presidents), M1 = from("tseries", "M1", set = "USeconomic"),
      GNP = from("tseries", "GNP", set = "USeconomic"), rates = from("tseries", "rs", set = "USeconomic"),
      consumption = from("urca", "UKconsumption", "cons"), income = from("urca", "UKconsumption", "inc")),
    monthly = list(
      beer = fma("beer"), condmilk = fma("condmilk"), fancy = fma("fancy"), houses = fma("hsales2"), plastics = fma("plastics"),
      shampoo = fma("shampoo"), pollution = fma("pollution"), cangas = smooth("cangas", last = 200), motel = fma("motel", 1),
      AirPassengers = AirPassengers, co2 = tail(co2, 240), mdeaths = mdeaths, fdeaths = fdeaths, wineind = wineind),
    finer = list(
      DAX = plain(tail(EuStockMarkets[, "DAX"], 600)), flow = plain(from("tseries", "flow.jok", set = "ice.river")),
      air = plain(from("tseries", "temp", set = "ice.river")), beaver = plain(beaver1$temp)),
    stock = c(columns("hospital", 1:5 * 70), columns("carparts", 1:5 * 500), lapply(columns("jewelry", 1:2 * 70), plain))),
  second = list(
    yearly = list(
      LakeHuron = LakeHuron, sunspots = sunspot.year, discoveries = discoveries, uspop = plain(uspop), BJsales = BJsales,
      BJlead = BJsales.lead, treering = tail(treering, 400), wheat = from("tseries", "bev"), ftemp = from("lmtest", "ftemp"),
      money = from("lmtest", "moneydemand", "logM"), yield = from("lmtest", "moneydemand", "Rl"),
      spending = from("lmtest", "unemployment", "G"), exports = from("lmtest", "unemployment", "x"),
      eggprice = fma("eggs"), jcars = fma("jcars"), mink = fma("mink"), oil = fma("oilprice"), usnetelec = smooth("usnetelec")),
    quarterly = list(
      ausgdp = smooth("ausgdp"), ukcars = smooth("ukcars"), capital = fma("capital", 1),
      JohnsonJohnson = JohnsonJohnson, woolyrnq = woolyrnq, freeny = freeny.y, bonds = from("lmtest", "bondyield", 1),
      stocks = from("lmtest", "valueofstocks", 1), currency = from("lmtest", "currencysubstitution", 1),
      dividends = from("lmtest", "valueofstocks", 3), canada = from("lmtest", "currencysubstitution", 4)),
    monthly = list(
      milk = fma("milk"), pigs = fma("pigs"), labour = fma("labour"), motion = fma("motion"), writing = fma("writing"),
      visitors = smooth("visitors"), enplanements = smooth("enplanements", last = 200),
      USAccDeaths = USAccDeaths, nottem = nottem, UKDriverDeaths = UKDriverDeaths, rear = Seatbelts[, "rear"],
      kms = Seatbelts[, "kms"], vans = Seatbelts[, "VanKilled"], petrol = Seatbelts[, "PetrolPrice"],
      treasury = from("tseries", "tcm10y", last = 240, set = "tcm"), crude = from("lmtest", "pw561", 1, 240)),
    finer = list(
      gold = plain(na.interp(gold)), returns = plain(tail(MASS::SP500, 600)), wind = plain(airquality$Wind),
      heat = plain(airquality$Temp), geyser = plain(MASS::geyser$waiting), utility = smooth("utility", last = 504)),
    stock = c(columns("hospital", 6:10 * 70), columns("carparts", 1:5 * 500 + 150), lapply(columns("jewelry", 3:4 * 70), plain))))
horizons <- c(yearly = 6, quarterly = 8, monthly = 12, finer = 24, stock = 6)

for (kind in names(horizons)) for (half in names(series)) for (name in names(series[[half]][[kind]])) {
  path <- file.path(folder, paste0(name, ".json"))
  if (file.exists(path)) next
  x <- series[[half]][[kind]][[name]]
  h <- horizons[[kind]]
  # The origins drift through the season. There are fewer where the peers are slow.
  cuts <- length(x) - h - (if (frequency(x) < 12) 0:3 else 0:1) * min(h + 1, length(x) %/% 12)
  origins <- lapply(cuts, function(cut) {
    past <- ts(as.numeric(x)[1:cut], frequency = frequency(x))
    run <- function(method) {
      f <- forecast(method(past), h, level = 95)
      list(median = as.numeric(f$mean), lower = as.numeric(f$lower), upper = as.numeric(f$upper))
    }
    list(cut = cut, ets = run(ets), auto.arima = run(auto.arima))
  })
  jsonlite::write_json(list(half = half, kind = kind, period = frequency(x), horizon = h, values = as.numeric(x), origins = origins),
                       path, auto_unbox = TRUE, digits = NA)
}
