local M = {}

---@class uphold.Status
---@field root string
---@field verdict? "pass"|"review"|"block"
---@field baseline string
---@field errors integer
---@field warnings integer
---@field approvable integer
---@field problem? string
---@field since? string
---@field files? integer
---@field summary? string
---@field choice? string
---@field offer? { revision: string, since: string }

---The latest status from each client, which serves one repository.
---@type table<integer, uphold.Status>
local statuses = {}

---@param status uphold.Status
---@param context lsp.HandlerContext
function M._on_status(_, status, context)
  local before = statuses[context.client_id] or {}
  status = vim.tbl_map(function(value)
    return value ~= vim.NIL and value or nil
  end, status)
  statuses[context.client_id] = status
  -- Another Neovim may have chosen since, and only a choice that is made here replaces that.
  if status.verdict and (status.choice ~= before.choice or not before.root) then
    require("uphold.memory").set("baselines", status.root, status.choice)
  end
  if status.offer and not vim.deep_equal(status.offer, before.offer) then
    local message = "a commit has taken findings out of the review. To review since %s, use :Uphold base %s"
    require("uphold.server").say(message:format(status.offer.since, status.offer.revision), vim.log.levels.WARN)
  end
  vim.api.nvim_exec_autocmds("User", { pattern = "UpholdStatus", modeline = false })
  vim.cmd.redrawstatus({ bang = true })
end

---Turns on virtual text for Uphold's diagnostics, unless diagnostics are shown inline already.
---@param client vim.lsp.Client
function M._show_inline(client)
  local global = vim.diagnostic.config() or {}
  if vim.g.uphold_inline == false or vim.g.uphold_inline == 0 or global.virtual_text or global.virtual_lines then
    return
  end
  local function format(diagnostic)
    return ("%s: %s"):format(diagnostic.code, diagnostic.message:match("[^\n]*"))
  end
  vim.diagnostic.config({ virtual_text = { format = format } }, vim.lsp.diagnostic.get_namespace(client.id))
end

---Turns on code lenses, which Neovim leaves off.
---@param buffer integer
function M._show_lenses(buffer)
  if vim.g.uphold_lenses == false or vim.g.uphold_lenses == 0 then
    return
  end
  if vim.lsp.codelens.enable then
    return vim.lsp.codelens.enable(true, { bufnr = buffer })
  end
  -- Neovim 0.11 shows them only when it is asked to.
  local function refresh()
    vim.lsp.codelens.refresh({ bufnr = buffer })
  end
  local group = vim.api.nvim_create_augroup("uphold-lenses-" .. buffer, {})
  vim.api.nvim_create_autocmd({ "BufEnter", "InsertLeave", "TextChanged" }, {
    group = group,
    buffer = buffer,
    callback = refresh,
  })
  refresh()
end

---The client that serves the current buffer, or else any that is running.
---@return vim.lsp.Client?
function M.client()
  return vim.lsp.get_clients({ name = "uphold", bufnr = 0 })[1] or vim.lsp.get_clients({ name = "uphold" })[1]
end

---@return uphold.Status?
function M.status()
  local client = M.client()
  return client and statuses[client.id]
end

---What the verdict is about, unless that is the usual: some edits since the last commit.
---@param status uphold.Status
---@return string
local function extent(status)
  if not status.since then
    return ", contracts only"
  end
  return (status.files == 0 and ", no change" or "") .. (status.baseline == "HEAD" and "" or " since " .. status.since)
end

---The verdict on the change, for a status line. Empty when nothing is being checked.
---@return string
function M.statusline()
  local status = M.status()
  if not status then
    return ""
  end
  if not status.verdict then
    return "Uphold: not checking"
  end
  local count = status.errors + status.warnings
  return "Uphold: " .. status.verdict .. (count > 0 and (" (%d)"):format(count) or "") .. extent(status)
end

return M
