CREATE TABLE messages (id text, user_id text, at timestamptz, thread text, role text, body text);
CREATE TABLE memories (id text, user_id text, at timestamptz, body text, source_ids text[]);
CREATE TABLE recalls (id text, user_id text, at timestamptz, query text, top_k integer, hits jsonb);
CREATE TABLE answers (id text, user_id text, at timestamptz, question text, body text, recall_ids text[]);
