-- What is kept from one session to the next: the chosen baselines, and the files that were seen.

local M = {}

---@param topic string
---@return string
local function file_of(topic)
  return vim.fs.joinpath(vim.fn.stdpath("state"), "uphold", topic .. ".json")
end

---A file that is missing or damaged is empty.
---@param topic "baselines"|"seen"
---@return table<string, string>
function M.all(topic)
  local ok, kept = pcall(function()
    return vim.json.decode(table.concat(vim.fn.readfile(file_of(topic))))
  end)
  return ok and type(kept) == "table" and not vim.islist(kept) and kept or vim.empty_dict()
end

---@param topic "baselines"|"seen"
---@param key string
---@param value? string
function M.set(topic, key, value)
  local kept = M.all(topic)
  if kept[key] ~= value then
    kept[key] = value
    vim.fn.mkdir(vim.fs.dirname(file_of(topic)), "p")
    vim.fn.writefile({ vim.json.encode(kept) }, file_of(topic))
  end
end

return M
