local uphold = require("uphold")

---The repository, or without git the outermost folder that holds a contract file.
---@param buffer integer
---@return string?
local function find_root(buffer)
  local repository = vim.fs.root(buffer, function(name)
    return name == ".git" or name == ".jj"
  end)
  if repository then
    return repository
  end
  local contracts = vim.fs.find(function(name)
    return vim.endswith(name, ".contract")
  end, {
    path = vim.fs.dirname(vim.api.nvim_buf_get_name(buffer)),
    upward = true,
    stop = vim.uv.os_homedir(),
    limit = math.huge,
  })
  return #contracts > 0 and vim.fs.dirname(contracts[#contracts]) or nil
end

---@type vim.lsp.Config
return {
  cmd = { "uphold", "lsp" },
  filetypes = {
    "astro",
    "blade",
    "c",
    "contract",
    "cpp",
    "cs",
    "eruby",
    "go",
    "html",
    "java",
    "javascript",
    "javascriptreact",
    "kotlin",
    "php",
    "python",
    "ruby",
    "rust",
    "svelte",
    "typescript",
    "typescriptreact",
    "vue",
    -- Schemas, which `preserve api` compares.
    "graphql",
    "proto",
    -- Configuration, which review checks read.
    "cfg",
    "dosini",
    "json",
    "jsonc",
    "make",
    "toml",
    "yaml",
  },
  root_dir = function(buffer, on_dir)
    local root = vim.startswith(vim.uri_from_bufnr(buffer), "file:") and find_root(buffer)
    if root then
      on_dir(root)
    end
  end,
  flags = { debounce_text_changes = 0 },
  init_options = { diagnostics = "push", statusNotifications = true, promptsForReason = true, showsLocations = true },
  before_init = function(params, config)
    params.initializationOptions = vim.tbl_extend("keep", params.initializationOptions, {
      -- A setting that came later would replace the choice.
      baseline = vim.tbl_get(config, "settings", "uphold", "baseline"),
      choices = require("uphold.memory").all("baselines"),
    })
  end,
  handlers = { ["uphold/status"] = uphold._on_status },
  commands = {
    ["uphold.waive"] = require("uphold.commands").waive,
    ["uphold.showLocations"] = require("uphold.commands").show_locations,
  },
}
