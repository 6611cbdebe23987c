-- For wrk. Posts each line of a file in turn as a row's fields, with an id that is new each time:
-- "ordered" or "random".
local bodies, random_ids, started, sent = {}, false, os.time(), 0

function init(arguments)
  for line in io.lines(arguments[1]) do bodies[#bodies + 1] = line end
  random_ids = arguments[2] == "random"
  math.randomseed(started)
end

function request()
  sent = sent + 1
  local id = random_ids and string.format("0-%012d-%d", math.random(3e6), math.random(2 ^ 30))
    or string.format("%d-%012d", started, sent)
  local body = '{"id":"' .. id .. '",' .. bodies[sent % #bodies + 1] .. "}"
  return wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body)
end
