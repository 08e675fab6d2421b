use super::*;

/// What stands between `«` and `»` must be masked, and nothing else.
#[track_caller]
fn check(context: Context, examples: &[&str]) {
    let mut wrong = Vec::new();
    for example in examples {
        let parts = || example.split(['«', '»']).enumerate();
        let text: String = parts().map(|(_, part)| part).collect();
        let hide = |(index, part): (usize, &str)| match index % 2 {
            0 => part.to_owned(),
            _ => part.chars().map(stand_in).collect(),
        };
        let masked = mask_in(&text, context);
        if masked != parts().map(hide).collect::<String>() || mask_in(&masked, context) != masked {
            wrong.push(format!("{example}\n{masked}\n"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn named_values_in_code() {
    check(
        Context::Code,
        &[
            r#"connect(host="db", password="«hunter2»", port=1)"#,
            "const dbPassword = '«pä ss\\'word»';",
            "secret = '''«\nabc\ndef»'''",
            "const apiKey = `«abc»`",
            r#"{"client_secret": "«abc»", "id": "x"}"#,
            r#"headers["X-Api-Key"] = "«abc»""#,
            r#"const API_TOKEN: &str = "«abcdefgh»";"#,
            r#"var password string = "«abc»""#,
            r#"secret := []byte("«abc»")"#,
            r#"Config { password: String::from("«abc»") }"#,
            r#"source.setPassword("«abc»");"#,
            r#"properties.put("db.password", "«abc»");"#,
            r#"os.getenv("DB_PASS", "«abc»")"#,
            r#"process.env.JWT_SECRET ?? "«abc»""#,
            r#"if password == "«abc»":"#,
            r#"password.equals("«abc»")"#,
            "String password =\n    \"«abc»\";",
            r#"run(["mysql", "--password", "«abc»"])"#,
            r#"system("PGPASSWORD=«abc» psql --token «abcdefgh» -h db")"#,
            r#"open("Server=db;Password=«abc»;")"#,
            r#"get("https://host/?api_key=«abc»&page=2")"#,
            r#"post("{\"password\": \"«abc»\"}")"#,
            r#"smtp.login("admin", "«abc»")"#,
            r#"get(url, auth=("admin", "«abc»"))"#,
            r#"DriverManager.getConnection(url(1, "a"), user, "«abc»")"#,
        ],
    );
}

#[test]
fn code_that_only_handles_secrets_is_left_alone() {
    check(
        Context::Code,
        &[
            "connect(password=password, token=token2)",
            r#"password = request.form["password"]"#,
            r#"PASSWORD = os.environ["PASSWORD"]"#,
            r#"secret = get_secret("database")"#,
            r#"print("password: " + mask(value) + "!")"#,
            r#"fields = ["user", "password", "email"]"#,
            r#"response.set_cookie("user_language", language)"#,
            "// password = `\nrun(command)\n// `",
            r#"password_field = "login-password""#,
            r#"errors = {"password": "Your password is too short"}"#,
            r#"if token == "(": key = "user_name""#,
            "if not password:\n    raise Error(\"empty\")",
            "if password is None: mode = \"open\"",
            "url = f\"postgres://{user}:{password}@{host}\"",
            r#"get("http://localhost:8080/@scope/name")"#,
            r#"import "sk-learn-compatible-estimator""#,
            r#"name = "AbstractSingletonProxyFactoryBean2""#,
            r#"commit = "5d1f0c7e9a5d1f0c7e9a5d1f0c7e9a5d1f0c7e9a""#,
            r#""integrity": "sha512-q7Zx0Lm3Vb9Kt2Rw8Yd4Hn6Jc1Fs5Gp==""#,
            "fn check(password: &str, token: Token) -> password::Result {",
        ],
    );
}

#[test]
fn passwords_that_are_passed_by_position() {
    let examples = [
        r#"open_db("app", "«swordfish»")"#,
        r#"start("app", "«hunter2Xq9z»", "HmacSHA256")"#,
        r#"start('«P@ssw0rd!»')"#,
        r#"start("root", "«hunter2»")"#,
        r#"grant("admin", "read-only", "x86_64", "%Y%m%d01", "ann2@example.com", "2024-01-01T00")"#,
    ];
    [Context::Code, Context::Prose].into_iter().for_each(|context| check(context, &examples));
    assert_eq!(mask_quoted("`f('fish', 'fishy', 'fi…`", "fish"), "`f('****', 'fishy', '**…`");
}

#[test]
fn shapes_anywhere() {
    for context in [Context::Code, Context::Prose, Context::Settings] {
        check(
            context,
            &[
                "use ghp_«0123456789abcdefghij0123456789abcdef» here",
                "send('AKIA«0123456789ABCDEF»')",
                "curl -H 'X: Bearer «abc123.def456.ghi789»'",
                "postgres://admin:«p@ss/w0rd»@db:5432/app?by=a@b",
                "redis://:«abc»@cache",
                "open(\"root:«abc»@tcp(db)/app\")",
                "Client(\"«q7Zx0Lm3Vb9Kt2Rw8Yd4Hn6J»\")",
                "-----BEGIN RSA PRIVATE KEY-----\n«AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA\nBB==»\n-----END RSA PRIVATE KEY-----",
            ],
        );
    }
}

#[test]
fn settings_need_no_quotes() {
    check(
        Context::Settings,
        &[
            "db:\n  user: app\n  password: «two words» # ours\n",
            "spring.datasource.password = «abc»",
            "    - POSTGRES_PASSWORD=«abc»\n    - PORT=1",
            "ENV API_KEY=«abc» PORT=1",
            "private_key: |«\n  one\n  two»\nnext: 1",
            "- name: DB_PASSWORD\n  value: «abc»\n",
            "<password>«abc»</password><add key=\"Secret\" value=\"«abc»\"/>",
            "token: ${{ secrets.TOKEN }}\nid-token: write\npassword: $PASSWORD\nsecret: false\npassword:\n  min: 8",
        ],
    );
}

#[test]
fn messages() {
    check(
        Context::Prose,
        &[
            "`connect(password=\"«abc»…` is forbidden",
            "`connect(password=given)` isn't allowed, nor is `f(secret='«abc»')`",
            "`password` is unused: `token` is too",
            "DB_PASSWORD=«abc»\ntoken: «abcdefg1»",
        ],
    );
}

#[test]
fn files_of_secrets_keep_only_their_names() {
    check(
        Context::Values,
        &["export A=«b c»\n\n«# OLD=1»\nB=«\"first»\n«c2Vjb25k==\"»\nEMPTY=\n", "{\n  \"a\": «\"b\"»\n}"],
    );
    check(Context::Key, &["«a=b»\n«c»\n"]);
    let paths = ["app/.env", ".env.local", ".env.example", "ssh/id_rsa", "a/TLS.KEY", "ci.yml", "env.py", "secrets.py"];
    let (values, key, settings, code) = (Context::Values, Context::Key, Context::Settings, Context::Code);
    assert_eq!(paths.map(Context::of_file), [values, values, settings, key, key, settings, code, code]);
}

#[test]
fn a_part_is_masked_for_what_stands_before_it() {
    assert_eq!(mask_part("password = \"abc\"", 11..14), "\"**");
}

#[test]
fn any_text_keeps_its_lines_columns_and_offsets() {
    let pieces = "password|--token|login|value|=|:|: |\"|'|`|\\|\n| |(|)|,|<|>|</|://|@|@tcp(|é|…|😀|sk-|a1|\
                  -----BEGIN PRIVATE KEY-----|-----END";
    let (pieces, mut random) = (Vec::from_iter(pieces.split('|')), fastrand::Rng::with_seed(1));
    let layout = |text: &str| Vec::from_iter(text.chars().map(|it| (it.len_utf8(), it == '\n')));
    for _ in 0..5000 {
        let text: String = (0..random.usize(..14)).map(|_| pieces[random.usize(..pieces.len())]).collect();
        for context in [Context::Prose, Context::Code, Context::Settings, Context::Values] {
            assert_eq!(layout(&mask_in(&text, context)), layout(&text), "{text}");
        }
    }
}
