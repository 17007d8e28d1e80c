# Format 1 of a file of test cases. Every later release must run this file as it is.
version: 1
cases:
  - name: an unknown note is refused
    tool: get_note
    arguments: {id: 404}
    expect: {error: true}
  - name: a note comes back
    steps:
      - tool: add_note
        arguments: {title: Milk, body: "a ${long_text} z"}
        save: {id: $.id, digits: '(\d+)'}
      - tool: get_note
        arguments: {id: "${id}"}
        pause: 0.01
        within: 1
        expect:
          - {path: $.title, equals: milk, ignore_case: true}
          - {intact: "a ${long_text} z"}
          - {part_of: "${long_text}"}
          - {matches: '"id": ${digits}'}
          - {file: "${workspace}/notes.txt", contains: example, lacks: Milk}
  - name: two at once
    steps:
      - {tool: list_notes}
      - {tool: get_note, arguments: {id: 1}, parallel: true, may_fail: true}
